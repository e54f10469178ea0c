load("//tools:rules.bzl", "cc_unit")

package(default_visibility = [
    "//:testing",
    "//src/cli:__subpackages__",
])

cc_unit(
    name = "capture_folder",
    deps = [
        "//src/base:field",
        "//src/base:files",
        "//src/base:json",
        "//src/base:text",
    ],
)

cc_unit(
    name = "drift",
    deps = [
        ":imported",
        ":ir_dump",
        ":scan",
        ":shapes",
        "//src/base:error",
        "//src/base:text",
        "//src/graph",
        "//src/graph:schedule",
        "//src/memory:estimate",
        "//src/memory:plan",
    ],
)

cc_unit(
    name = "imported",
    deps = [
        "//src/base:json",
        "//src/base:text",
        "//src/graph",
        "//src/graph:graph_file",
        "//src/graph:settings",
    ],
)

cc_unit(
    name = "importer",
    deps = [
        ":drift",
        ":imported",
        ":ir_dump",
        ":scan",
        ":shapes",
        ":simulator",
        ":trace_log",
        "//src/base:error",
        "//src/base:files",
        "//src/base:text",
        "//src/graph:graph_file",
    ],
)

cc_unit(
    name = "ir_dump",
    srcs = ["ir_graph.cc"],
    deps = [
        ":imported",
        ":scan",
        ":shapes",
        "//src/base:error",
        "//src/base:json",
        "//src/base:text",
        "//src/graph",
    ],
)

cc_unit(
    name = "rank_comparison",
    deps = [
        ":capture_folder",
        "//src/base:files",
        "//src/base:json",
        "//src/base:text",
        "//src/oracle:collective_order",
    ],
)

cc_unit(
    name = "scan",
    deps = [
        "//src/base:error",
        "//src/base:text",
    ],
)

cc_unit(
    name = "shapes",
    deps = [
        ":scan",
        "//src/base:error",
        "//src/base:json",
        "//src/base:text",
        "//src/graph",
    ],
)

cc_unit(
    name = "simulator",
    deps = [
        ":imported",
        "//src/base:error",
        "//src/base:field",
        "//src/base:json",
        "//src/base:text",
        "//src/graph",
        "//src/memory:plan",
    ],
)

cc_unit(
    name = "trace_log",
    deps = [
        ":scan",
        "//src/base:error",
        "//src/base:files",
        "//src/base:json",
        "//src/base:text",
        "//tools/third_party:zlib",
    ],
)
