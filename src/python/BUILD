genrule(
    name = "embedded_package",
    srcs = glob(["peakfuzz/**/*.py"]) + ["//corpus:bugs"],
    outs = ["python_package.cc"],
    cmd = "$(location embed.sh) $(SRCS) > $@",
    tools = ["embed.sh"],
    visibility = ["//src/worker:__pkg__"],
)
