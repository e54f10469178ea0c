load("//tools:rules.bzl", "cc_gtest", "cc_unit")

package(default_visibility = [
    "//:testing",
    "//src/api:__subpackages__",
    "//src/cli:__subpackages__",
    "//src/suites:__subpackages__",
])

cc_unit(
    name = "bench",
    deps = [
        ":case",
        ":examiner",
        "//src/base:text",
        "//src/engine:failure",
        "//src/engine:suite",
        "//src/graph:settings",
        "//src/suites/schedule/checks:run",
        "//src/targets/schedule:target",
    ],
)

cc_unit(
    name = "case",
    deps = [
        ":shapes",
        "//src/base:random",
        "//src/engine:failure",
        "//src/engine:suite",
        "//src/graph",
        "//src/graph:graph_file",
        "//src/graph:settings",
    ],
)

cc_unit(
    name = "cost",
    deps = [
        ":bench",
        ":case",
        ":forms",
        "//src/base:random",
        "//src/base:text",
        "//src/graph",
        "//src/graph:draft",
        "//src/suites/schedule/checks:run",
    ],
)

cc_unit(
    name = "details",
    deps = [
        "//src/base:field",
        "//src/base:text",
        "//src/engine:failure",
        "//src/graph",
        "//src/graph:settings",
    ],
)

cc_unit(
    name = "examiner",
    deps = [
        ":case",
        ":forms",
        ":guidance",
        ":shortfalls",
        ":variants",
        "//src/base:random",
        "//src/base:text",
        "//src/engine:failure",
        "//src/engine:suite",
        "//src/graph:answer",
        "//src/graph:graph_file",
        "//src/graph:settings",
        "//src/memory:plan",
        "//src/reorder:methods",
        "//src/suites/schedule/checks:run",
        "//src/targets/schedule:target",
    ],
)

cc_unit(
    name = "forms",
    deps = [
        ":variants",
        "//src/base:text",
        "//src/graph",
        "//src/graph:draft",
        "//src/targets/schedule:target",
    ],
)

cc_unit(
    name = "guidance",
    deps = [
        "//src/base:random",
        "//src/base:text",
        "//src/engine:features",
        "//src/suites/schedule/checks:run",
    ],
)

cc_unit(
    name = "judge",
    deps = [
        ":bench",
        ":case",
        ":cost",
        ":details",
        ":examiner",
        ":forms",
        ":move_history",
        ":pipeline",
        ":rank_figures",
        ":ranks",
        "//src/base:clock",
        "//src/base:error",
        "//src/base:field",
        "//src/base:random",
        "//src/base:text",
        "//src/engine:suite",
        "//src/graph:draft",
        "//src/graph:graph_file",
        "//src/graph:settings",
        "//src/reorder:methods",
        "//src/targets/schedule:target",
    ],
)

cc_unit(
    name = "move_history",
    deps = [
        "//src/base:clock",
        "//src/base:field",
        "//src/base:json",
        "//src/engine:failure",
        "//src/graph:answer",
        "//src/graph:graph_file",
        "//src/suites/schedule/checks:run",
        "//src/targets/schedule:target",
    ],
)

cc_unit(
    name = "node_reductions",
    deps = [
        "//src/base:ids",
        "//src/graph:draft",
    ],
)

cc_unit(
    name = "pipeline",
    deps = [
        ":bench",
        ":case",
        "//src/base:text",
        "//src/graph:draft",
        "//src/graph:graph_file",
        "//src/oracle",
        "//src/reorder:methods",
        "//src/suites/schedule/checks:run",
        "//src/targets/schedule:target",
    ],
)

cc_unit(
    name = "rank_figures",
    deps = [
        "//src/base:json",
        "//src/base:random",
        "//src/graph",
        "//src/graph:draft",
        "//src/oracle:edges",
    ],
)

cc_unit(
    name = "ranks",
    deps = [
        ":bench",
        ":case",
        ":forms",
        ":rank_figures",
        "//src/base:json",
        "//src/base:text",
        "//src/engine:failure",
        "//src/graph:draft",
        "//src/graph:graph_file",
        "//src/oracle:collective_order",
        "//src/suites/schedule/checks:run",
    ],
)

cc_unit(
    name = "reductions",
    srcs = ["generalizations.cc"],
    deps = [
        ":case",
        ":node_reductions",
        ":rank_figures",
        "//src/engine:failure",
        "//src/engine:suite",
        "//src/graph:draft",
        "//src/suites/schedule/checks:run",
    ],
)

cc_unit(
    name = "shapes",
    deps = [
        "//src/base:ids",
        "//src/base:text",
        "//src/graph",
    ],
)

cc_unit(
    name = "shortfalls",
    deps = [
        "//src/base:error",
        "//src/base:json",
        "//src/base:text",
        "//src/engine:suite",
        "//src/graph:graph_file",
        "//src/graph:schedule",
        "//src/graph:settings",
        "//src/oracle:optimum",
        "//src/suites/schedule/checks:run",
    ],
)

cc_unit(
    name = "suite",
    deps = [
        ":case",
        ":judge",
        ":reductions",
        "//src/engine:suite",
        "//src/graph:draft",
        "//src/graph:graph_file",
        "//src/reorder:methods",
        "//src/suites/schedule/checks:run",
        "//src/suites/schedule/generate:families",
        "//src/suites/schedule/generate:mix",
        "//src/suites/schedule/generate:mutator",
        "//src/suites/schedule/generate:small_graphs",
        "//src/targets/schedule:faults",
        "//src/targets/schedule:target",
    ],
)

cc_unit(
    name = "variants",
    deps = [
        "//src/base:text",
        "//src/graph",
        "//src/graph:draft",
        "//src/graph:graph_file",
        "//src/graph:schedule",
        "//src/graph:settings",
        "//src/memory:plan",
        "//src/oracle:edges",
    ],
)

cc_gtest(
    name = "generators_test",
    data = ["//corpus"],
    deps = [
        ":case",
        ":shapes",
        ":suite",
        "//src/base:files",
        "//src/graph:graph_file",
        "//src/suites/schedule/generate:families",
        "//src/suites/schedule/generate:small_graphs",
        "//src/testing:graphs",
    ],
)
