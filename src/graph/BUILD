load("//tools:rules.bzl", "cc_gtest", "cc_unit")

package(default_visibility = [
    "//:testing",
    "//src/api:__subpackages__",
    "//src/cli:__subpackages__",
    "//src/intake:__subpackages__",
    "//src/memory:__subpackages__",
    "//src/oracle:__subpackages__",
    "//src/program:__subpackages__",
    "//src/reorder:__subpackages__",
    "//src/report:__subpackages__",
    "//src/suites:__subpackages__",
    "//src/targets:__subpackages__",
])

cc_unit(
    name = "answer",
    deps = [
        ":graph",
        ":schedule",
        ":settings",
        "//src/base:mishap",
    ],
)

cc_unit(
    name = "draft",
    deps = [
        ":graph",
        ":schedule",
        "//src/base:ids",
        "//src/base:json",
    ],
)

cc_unit(
    name = "graph",
    srcs = ["implied_edges.cc"],
    hdrs = ["implied_edges.h"],
    deps = [
        "//src/base:error",
        "//src/base:ids",
        "//src/base:json",
        "//src/base:text",
    ],
)

cc_unit(
    name = "graph_file",
    srcs = [
        "graph_reader.cc",
        "graph_writer.cc",
    ],
    deps = [
        ":graph",
        ":schedule",
        ":settings",
        "//src/base:error",
        "//src/base:field",
        "//src/base:files",
        "//src/base:json",
        "//src/base:text",
    ],
)

cc_unit(
    name = "schedule",
    deps = [":graph"],
)

cc_unit(
    name = "settings",
    deps = [
        "//src/base:error",
        "//src/base:field",
        "//src/base:ids",
        "//src/base:json",
        "//src/base:literal",
        "//src/base:text",
    ],
)

cc_gtest(
    name = "graph_test",
    deps = [
        ":draft",
        ":graph",
        ":graph_file",
        ":settings",
        "//src/base:error",
        "//src/base:text",
        "//src/testing:graphs",
    ],
)
