load("//tools:rules.bzl", "cc_gtest", "cc_unit")

package(default_visibility = [
    "//:testing",
    "//src/cli:__subpackages__",
    "//src/intake:__subpackages__",
    "//src/program:__subpackages__",
    "//src/reorder:__subpackages__",
    "//src/suites:__subpackages__",
    "//src/targets:__subpackages__",
])

cc_unit(
    name = "estimate",
    deps = [
        ":plan",
        "//src/base:ids",
        "//src/graph",
        "//src/graph:schedule",
    ],
)

cc_unit(
    name = "plan",
    deps = [
        "//src/base:ids",
        "//src/graph",
        "//src/graph:schedule",
    ],
)

cc_unit(
    name = "tracker",
    deps = [
        ":plan",
        "//src/base:ids",
        "//src/graph",
        "//src/graph:schedule",
    ],
)

cc_gtest(
    name = "memory_test",
    deps = [
        ":estimate",
        ":plan",
        ":tracker",
        "//src/testing:graphs",
    ],
)
