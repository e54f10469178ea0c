load("//tools:rules.bzl", "cc_folder")

cc_folder(deps = [
    "//src/base",
    "//tools/third_party:libmd",
])
