load("//tools:rules.bzl", "cc_folder")

cc_folder(deps = [
    "//src/suites/schedule/memory",
    "//src/suites/schedule/oracle",
    "//tools/third_party:libmd",
])
