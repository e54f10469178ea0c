load("//tools:rules.bzl", "cc_folder")

cc_folder(
    srcs = ["//src/python:embedded_package"],
    deps = ["//src/engine"],
)
