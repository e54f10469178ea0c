load("//tools:rules.bzl", "cc_gtest", "cc_own_library")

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
    deps = [
        "//src/base:random",
        "//src/base:text",
        "//src/engine:failure",
        "//src/engine:minimizer",
        "//src/engine:shrinks",
        "//src/engine:suite",
        "//src/graph:answer",
        "//src/oracle",
        "//src/suites/schedule:case",
        "//src/suites/schedule:judge",
        "//src/suites/schedule:reductions",
        "//src/suites/schedule:suite",
        "//src/targets/schedule:target",
    ],
)

cc_library(
    name = "properties",
    testonly = True,
    hdrs = ["peakfuzz/properties.h"],
    features = ["-parse_headers"],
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
        "//src/engine:failure",
        "//src/engine:libfuzzer",
        "//src/engine:suite",
    ],
)

cc_gtest(
    name = "api_test",
    deps = [":scheduler"],
)
