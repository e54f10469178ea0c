load("//tools:rules.bzl", "cc_folder")

cc_folder(
    visibility = ["//:all_but_oracles"],
    deps = [
        "//src/suites/metadata",
        "//src/suites/program",
        "//src/suites/schedule/tools",
    ],
)
