load("//tools:rules.bzl", "cc_folder")

cc_folder(deps = [
    "//src/suites/compile",
    "//src/suites/metadata",
    "//src/suites/program",
    "//src/suites/schedule/tools",
])
