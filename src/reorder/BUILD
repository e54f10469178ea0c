load("//tools:rules.bzl", "cc_gtest", "cc_unit")

package(default_visibility = [
    "//:testing",
    "//src/cli:__subpackages__",
    "//src/program:__subpackages__",
    "//src/suites:__subpackages__",
    "//src/targets:__subpackages__",
])

cc_unit(
    name = "by_weight",
    deps = [
        "//src/base:ids",
        "//src/graph",
    ],
)

cc_unit(
    name = "exposure",
    deps = [
        "//src/graph",
        "//src/graph:schedule",
        "//src/graph:settings",
    ],
)

cc_unit(
    name = "guards",
    deps = ["//src/graph"],
)

cc_unit(
    name = "methods",
    deps = [
        ":pass",
        "//src/graph:schedule",
        "//src/graph:settings",
        "//src/memory:plan",
        "//src/memory:tracker",
    ],
)

cc_unit(
    name = "pass",
    srcs = [
        "bfs.cc",
        "dfs.cc",
        "list_overlap.cc",
        "lpmf.cc",
        "peak_memory.cc",
        "raise_iterative.cc",
        "simple_overlap.cc",
        "sink_iterative.cc",
    ],
    deps = [
        ":by_weight",
        ":exposure",
        ":guards",
        ":ready_by_size",
        ":ready_queue",
        "//src/base:ids",
        "//src/graph",
        "//src/graph:schedule",
        "//src/graph:settings",
        "//src/memory:estimate",
        "//src/memory:plan",
        "//src/memory:tracker",
    ],
)

cc_unit(
    name = "ready_by_size",
    deps = [
        ":ready_queue",
        "//src/base:ids",
        "//src/graph",
        "//src/memory:plan",
    ],
)

cc_unit(name = "ready_queue")

cc_gtest(
    name = "methods_test",
    deps = [
        ":by_weight",
        ":methods",
        ":ready_by_size",
        ":ready_queue",
        "//src/base:random",
        "//src/graph:draft",
        "//src/memory:plan",
        "//src/testing:graphs",
    ],
)
