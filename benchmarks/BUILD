load("//tools:rules.bzl", "cc_bench", "cc_unit")

package(default_testonly = True)

cc_unit(
    name = "shapes",
    deps = [
        "//src/base:error",
        "//src/base:random",
        "//src/base:text",
        "//src/graph",
        "//src/suites/schedule/generate:emitter",
        "//src/suites/schedule/generate:mix",
    ],
)

cc_bench(
    name = "graph_bench",
    deps = [
        ":shapes",
        "//src/base:files",
        "//src/base:json",
        "//src/base:text",
        "//src/graph:graph_file",
        "//src/memory:estimate",
        "//src/memory:plan",
        "//src/memory:tracker",
        "//src/oracle",
        "//src/oracle:edges",
        "//src/reorder:methods",
    ],
)

cc_bench(
    name = "suite_bench",
    deps = [
        "//src/base:random",
        "//src/base:text",
        "//src/engine:campaign",
        "//src/engine:minimizer",
        "//src/engine:suite",
        "//src/engine:triage",
        "//src/suites",
    ],
)
