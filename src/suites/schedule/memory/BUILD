load("//tools:rules.bzl", "cc_folder")

cc_folder(
    test_deps = ["//src/suites/schedule/testing"],
    deps = ["//src/suites/schedule/graph"],
)
