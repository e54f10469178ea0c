load("//tools:rules.bzl", "cc_folder")

cc_folder(
    srcs = ["//src/report/pages/web:embedded"],
    deps = ["//src/report"],
)
