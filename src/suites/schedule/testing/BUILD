load("//tools:rules.bzl", "cc_folder")

cc_folder(
    testonly = True,
    deps = ["//src/suites/schedule/graph"],
)
