load("//tools:rules.bzl", "cc_own_library")

# The root package gives the three public libraries their public names.
package(default_visibility = ["//:__pkg__"])

cc_own_library(
    name = "scheduler",
    srcs = [
        "graph.cc",
        "internal.h",
        "judging.cc",
    ],
    hdrs = ["peakfuzz/scheduler.h"],
    includes = ["."],
    linkopts = ["-pthread"],
    deps = ["//src/suites/schedule"],
)

cc_library(
    name = "properties",
    testonly = True,
    hdrs = ["peakfuzz/properties.h"],
    deps = [
        ":scheduler",
        "//tools/third_party:rapidcheck",
    ],
)

cc_own_library(
    name = "fuzzer",
    srcs = [
        "fuzzer.cc",
        "internal.h",
    ],
    hdrs = ["peakfuzz/fuzzer.h"],
    deps = [
        ":scheduler",
        "//src/engine/guided",
    ],
)

cc_test(
    name = "api_test",
    srcs = ["api_test.cc"],
    deps = [
        ":scheduler",
        "//tools/third_party:gtest_main",
    ],
)
