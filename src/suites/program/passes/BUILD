load("//tools:rules.bzl", "cc_folder")

cc_folder(deps = [
    "//src/suites/program/ir",
    "//src/suites/schedule/reorder",
])
