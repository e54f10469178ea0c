load("//tools:rules.bzl", "cc_folder")

cc_folder(
    visibility = ["//:internal"],
    deps = [
        "//src/suites/schedule/graph",
        "//src/tensor",
    ],
)
