load("//tools:rules.bzl", "cc_folder")

cc_folder(deps = [
    "//src/suites/compile/intake",
    "//src/worker",
])
