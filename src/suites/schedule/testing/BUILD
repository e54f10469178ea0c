load("//tools:rules.bzl", "cc_folder")

cc_folder(
    testonly = True,
    visibility = ["//:internal"],
    deps = ["//src/suites/schedule/graph"],
)
