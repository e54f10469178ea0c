load("//tools:rules.bzl", "cc_folder")

cc_folder(
    test_attrs = {"data": ["//corpus"]},
    test_deps = ["//src/suites/schedule/testing"],
    visibility = ["//:all_but_oracles"],
    deps = [
        "//src/suites/schedule/checks",
        "//src/suites/schedule/generate",
        "//src/suites/schedule/targets",
    ],
)
