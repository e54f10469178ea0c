load("//tools:rules.bzl", "cc_unit")

package(default_visibility = [
    "//:testing",
    "//src/cli:__subpackages__",
    "//src/suites:__subpackages__",
])

cc_unit(
    name = "assets",
    srcs = ["//src/report/pages/web:embedded"],
)

cc_unit(
    name = "finding_data",
    deps = [
        ":graph_data",
        ":page",
        ":severity",
        "//src/base:error",
        "//src/base:field",
        "//src/base:files",
        "//src/base:json",
        "//src/base:text",
        "//src/engine:finding",
        "//src/graph:graph_file",
        "//src/oracle",
    ],
)

cc_unit(
    name = "graph_data",
    deps = [
        ":page",
        "//src/base:ids",
        "//src/base:json",
        "//src/graph",
        "//src/graph:schedule",
        "//src/oracle",
    ],
)

cc_unit(
    name = "listings",
    deps = [
        ":graph_data",
        "//src/base:text",
        "//src/graph",
        "//src/graph:schedule",
        "//src/oracle",
    ],
)

cc_unit(
    name = "page",
    deps = [
        ":assets",
        "//src/base:error",
        "//src/base:files",
        "//src/base:json",
        "//src/base:text",
    ],
)

cc_unit(
    name = "run_page",
    deps = [
        ":finding_data",
        ":page",
        "//src/base:error",
        "//src/base:field",
        "//src/base:files",
        "//src/base:text",
        "//src/engine:failure",
        "//src/engine:saved_summary",
        "//src/engine:suite",
    ],
)

cc_unit(name = "severity")
