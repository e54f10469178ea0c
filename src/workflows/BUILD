load("//tools:rules.bzl", "cc_folder")

cc_folder(
    srcs = ["@peakfuzz_commit//:commit.cc"],
    deps = [
        "//src/base:archive",
        "//src/engine/guided",
        "//src/report",
        "//src/report/pages",
    ],
)
