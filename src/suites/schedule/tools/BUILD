load("//tools:rules.bzl", "cc_folder")

cc_folder(deps = [
    "//src/suites/compile/intake",
    "//src/suites/schedule",
    "//src/suites/schedule/intake",
    "//src/suites/schedule/pages",
])
