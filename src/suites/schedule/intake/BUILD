load("//tools:rules.bzl", "cc_folder")

cc_folder(
    visibility = ["//:all_but_oracles"],
    deps = [
        "//src/suites/schedule/memory",
        "//src/suites/schedule/oracle",
        "//tools/third_party:libmd",
    ],
)
