load("//tools:rules.bzl", "cc_folder")

cc_folder(
    test_attrs = {"data": ["//corpus"]},
    test_deps = ["//src/suites/schedule/testing"],
    deps = [
        "//src/suites/schedule/checks",
        "//src/suites/schedule/generate",
        "//src/suites/schedule/targets",
    ],
)
