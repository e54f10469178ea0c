load("//tools:rules.bzl", "cc_gtest", "cc_unit")

package(default_visibility = [
    "//:testing",
    "//src/api:__subpackages__",
    "//src/cli:__subpackages__",
    "//src/intake:__subpackages__",
    "//src/report:__subpackages__",
    "//src/suites:__subpackages__",
])

cc_unit(
    name = "closure",
    deps = [
        ":effort",
        "//src/graph",
    ],
)

cc_unit(name = "collective_order")

cc_unit(
    name = "cutter",
    deps = [
        ":closure",
        ":effort",
        ":problem",
        "//src/base:ids",
        "//src/graph",
        "//src/graph:schedule",
    ],
)

cc_unit(
    name = "dead_ends",
    deps = [
        "//src/base:ids",
        "//src/base:random",
        "//src/graph",
    ],
)

cc_unit(
    name = "edges",
    deps = ["//src/graph"],
)

cc_unit(
    name = "effort",
    deps = ["//src/base:clock"],
)

cc_unit(
    name = "optimum",
    deps = [
        ":effort",
        ":oracle",
        ":pin_search",
        ":problem",
        ":step_search",
        "//src/graph",
        "//src/graph:schedule",
    ],
)

cc_unit(
    name = "oracle",
    deps = [
        "//src/base:ids",
        "//src/graph",
        "//src/graph:schedule",
    ],
)

cc_unit(
    name = "pin_search",
    deps = [
        ":cutter",
        ":effort",
        ":problem",
        "//src/base:ids",
        "//src/graph",
        "//src/graph:schedule",
    ],
)

cc_unit(
    name = "problem",
    deps = [
        "//src/base:ids",
        "//src/graph",
        "//src/graph:schedule",
    ],
)

cc_unit(
    name = "step_search",
    deps = [
        ":dead_ends",
        ":effort",
        ":problem",
        "//src/base:ids",
        "//src/graph",
        "//src/graph:schedule",
    ],
)

cc_gtest(
    name = "collective_order_test",
    deps = [
        ":collective_order",
        "//src/base:text",
    ],
)

cc_gtest(
    name = "oracle_test",
    deps = [
        ":edges",
        ":oracle",
        "//src/graph:draft",
        "//src/testing:graphs",
    ],
)
