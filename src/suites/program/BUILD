load("//tools:rules.bzl", "cc_folder")

cc_folder(deps = [
    "//src/suites/program/oracle",
    "//src/suites/program/targets",
])
