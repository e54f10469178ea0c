load("//tools:rules.bzl", "cc_folder")

cc_folder(
    srcs = ["@peakfuzz_commit//:commit.cc"],
    visibility = ["//:__pkg__"],
    deps = [
        "//src/engine/guided",
        "//src/report",
        "//src/report/pages",
        "//src/suites",
        "//src/suites/schedule/intake",
        "//tools/third_party:cli11",
    ],
)
