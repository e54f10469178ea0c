load("//tools:rules.bzl", "cc_folder")

cc_folder(
    test_deps = ["//src/suites/schedule/testing"],
    visibility = ["//:internal"],
    deps = ["//src/base"],
)
