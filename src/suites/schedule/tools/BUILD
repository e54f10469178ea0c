load("//tools:rules.bzl", "cc_folder")

cc_folder(
    visibility = ["//:all_but_oracles"],
    deps = [
        "//src/suites/schedule",
        "//src/suites/schedule/intake",
        "//src/suites/schedule/pages",
    ],
)
