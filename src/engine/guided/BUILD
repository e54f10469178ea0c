load("//tools:rules.bzl", "cc_folder")

cc_folder(deps = [
    "//src/engine",
    "@libfuzzer//:no_main",
])
