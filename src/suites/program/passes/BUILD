load("//tools:rules.bzl", "cc_folder")

cc_folder(
    visibility = ["//:all_but_oracles"],
    deps = [
        "//src/suites/program/ir",
        "//src/suites/schedule/reorder",
    ],
)
