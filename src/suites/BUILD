load("//tools:rules.bzl", "cc_folder")

cc_folder(deps = [
    "//src/suites/metadata",
    "//src/suites/program",
    "//src/suites/schedule/tools",
])
