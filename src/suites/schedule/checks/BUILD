load("//tools:rules.bzl", "cc_gtest", "cc_unit")

package(default_visibility = [
    "//:testing",
    "//src/api:__subpackages__",
    "//src/cli:__subpackages__",
    "//src/suites:__subpackages__",
])

cc_unit(
    name = "run",
    srcs = [
        "estimate_checks.cc",
        "move_checks.cc",
        "move_replay.cc",
        "order_checks.cc",
    ],
    hdrs = ["move_replay.h"],
    deps = [
        "//src/base:ids",
        "//src/base:json",
        "//src/base:text",
        "//src/engine:failure",
        "//src/engine:judging",
        "//src/graph",
        "//src/graph:answer",
        "//src/graph:graph_file",
        "//src/graph:schedule",
        "//src/oracle",
        "//src/oracle:edges",
    ],
)

cc_gtest(
    name = "run_test",
    deps = [
        ":run",
        "//src/testing:graphs",
    ],
)
