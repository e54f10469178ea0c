load("//tools:rules.bzl", "cc_gtest", "cc_unit")

package(default_visibility = [
    "//:testing",
    "//src/api:__subpackages__",
    "//src/cli:__subpackages__",
    "//src/suites:__subpackages__",
])

cc_unit(
    name = "case",
    deps = [
        "//src/engine:failure",
        "//src/engine:suite",
        "//src/oracle/program:meaning",
        "//src/program",
        "//src/program:config",
        "//src/program:program_file",
        "//src/program:rules",
    ],
)

cc_unit(
    name = "checks",
    srcs = [
        "memory_checks.cc",
        "value_checks.cc",
    ],
    deps = [
        "//src/base:ids",
        "//src/base:json",
        "//src/base:text",
        "//src/engine:failure",
        "//src/oracle/program:execution",
        "//src/oracle/program:meaning",
        "//src/program",
        "//src/program:compiled",
        "//src/program:config",
        "//src/targets/program:target",
    ],
)

cc_unit(
    name = "generator",
    srcs = ["mutator.cc"],
    deps = [
        ":case",
        "//src/base:error",
        "//src/base:random",
        "//src/base:text",
        "//src/program",
        "//src/program:config",
        "//src/program:rules",
    ],
)

cc_unit(
    name = "judge",
    deps = [
        ":case",
        ":checks",
        ":listing",
        "//src/base:clock",
        "//src/base:error",
        "//src/base:random",
        "//src/base:text",
        "//src/engine:features",
        "//src/engine:judging",
        "//src/engine:suite",
        "//src/program:config",
        "//src/reorder:methods",
        "//src/targets/program:target",
    ],
)

cc_unit(
    name = "listing",
    deps = [
        ":checks",
        "//src/base:text",
        "//src/engine:failure",
        "//src/program",
        "//src/program:compiled",
        "//src/program:config",
    ],
)

cc_unit(
    name = "reductions",
    deps = [
        ":case",
        ":slices",
        "//src/engine:suite",
        "//src/oracle/program:meaning",
    ],
)

cc_unit(
    name = "slices",
    deps = [
        ":case",
        "//src/base:random",
        "//src/engine:suite",
        "//src/oracle/program:meaning",
    ],
)

cc_unit(
    name = "suite",
    deps = [
        ":case",
        ":checks",
        ":generator",
        ":judge",
        ":reductions",
        "//src/base:error",
        "//src/base:text",
        "//src/engine:judging",
        "//src/engine:suite",
        "//src/program:program_file",
        "//src/reorder:methods",
        "//src/targets/program:faults",
        "//src/targets/program:target",
    ],
)

cc_gtest(
    name = "suite_test",
    deps = [
        ":listing",
        "//src/base:error",
        "//src/base:text",
        "//src/oracle/program:execution",
        "//src/program:pipeline",
        "//src/program:program_file",
    ],
)
