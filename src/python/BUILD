genrule(
    name = "embedded_package",
    srcs = glob(["peakfuzz/**/*.py"]),
    outs = ["python_package.cc"],
    cmd = "$(location embed.sh) $(SRCS) > $@",
    tools = ["embed.sh"],
    visibility = ["//src/worker:__pkg__"],
)
