load("//tools:rules.bzl", "cc_folder")

cc_folder(
    visibility = ["//:__pkg__"],
    deps = [
        "//src/workflows",
        "//tools/third_party:cli11",
    ],
)
