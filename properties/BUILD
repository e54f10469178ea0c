load("//tools:rules.bzl", "cc_gtest", "cc_unit")

package(default_testonly = True)

SEEDED = {"RC_PARAMS": "seed=1"}

cc_unit(
    name = "hints",
    deps = [
        "//src/graph",
        "//src/graph:schedule",
        "//src/graph:settings",
        "//src/memory:plan",
        "//src/reorder:methods",
    ],
)

cc_unit(
    name = "property",
    # RapidCheck compiles only with the flags of a test.
    features = ["-parse_headers"],
    deps = [
        ":samples",
        "//src/base:random",
        "//tools/third_party:gtest_main",
        "//tools/third_party:rapidcheck",
    ],
)

cc_unit(
    name = "samples",
    deps = [
        "//src/base:random",
        "//src/engine:failure",
        "//src/engine:shrinks",
        "//src/engine:suite",
        "//src/graph",
        "//src/graph:draft",
        "//src/graph:graph_file",
        "//src/graph:settings",
        "//src/suites/schedule:case",
        "//src/suites/schedule:reductions",
        "//src/suites/schedule/generate:families",
        "//src/suites/schedule/generate:mix",
        "//src/suites/schedule/generate:mutator",
    ],
)

cc_gtest(
    name = "cases_test",
    size = "small",
    env = SEEDED,
    deps = [
        ":property",
        "//src/base:field",
        "//src/base:files",
        "//src/base:json",
        "//src/engine:minimizer",
        "//src/engine:suite",
        "//src/graph:draft",
        "//src/graph:graph_file",
        "//src/suites/schedule:suite",
        "//src/suites/schedule/generate:mutator",
        "//src/targets/schedule:faults",
    ],
)

cc_gtest(
    name = "methods_test",
    size = "small",
    env = SEEDED,
    deps = [
        ":hints",
        ":property",
        "//src/graph:draft",
        "//src/memory:estimate",
        "//src/memory:plan",
        "//src/oracle",
        "//src/oracle:edges",
        "//src/oracle:optimum",
        "//src/reorder:methods",
        "//src/suites/schedule:variants",
        "//src/targets/schedule:target",
    ],
)

cc_gtest(
    name = "optimum_test",
    size = "small",
    deps = [
        ":samples",
        "//src/base:clock",
        "//src/graph:draft",
        "//src/graph:graph_file",
        "//src/oracle",
        "//src/oracle:edges",
        "//src/oracle:effort",
        "//src/oracle:optimum",
        "//src/oracle:pin_search",
        "//src/oracle:problem",
        "//src/oracle:step_search",
    ],
)

cc_gtest(
    name = "tracker_test",
    size = "small",
    env = SEEDED,
    deps = [
        ":property",
        "//src/memory:plan",
        "//src/memory:tracker",
        "//src/oracle",
        "//src/targets/schedule:faults",
        "//tools/third_party:rapidcheck",
    ],
)

cc_gtest(
    name = "program_test",
    env = SEEDED,
    deps = [
        ":property",
        "//src/engine:minimizer",
        "//src/engine:suite",
        "//src/program:pipeline",
        "//src/suites/program:case",
        "//src/suites/program:suite",
        "//tools/third_party:rapidcheck",
    ],
)

cc_gtest(
    name = "metadata_test",
    env = SEEDED,
    deps = [
        ":property",
        "//src/engine:shrinks",
        "//src/metadata:updater",
        "//src/suites/metadata:case",
        "//src/suites/metadata:checks",
        "//src/suites/metadata:suite",
        "//tools/third_party:rapidcheck",
    ],
)

cc_binary(
    name = "optimum_report",
    srcs = ["optimum_report.cc"],
    deps = [
        ":hints",
        "//src/base:files",
        "//src/base:random",
        "//src/base:text",
        "//src/graph:graph_file",
        "//src/oracle",
        "//src/oracle:optimum",
        "//src/suites/schedule/generate:families",
    ],
)
