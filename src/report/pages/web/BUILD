genrule(
    name = "embedded",
    srcs = glob([
        "*.css",
        "*.js",
    ]),
    outs = ["assets.cc"],
    cmd = "$(location embed.sh) $(SRCS) > $@",
    tools = ["embed.sh"],
    visibility = ["//src/report/pages:__pkg__"],
)
