load("//tools:rules.bzl", "cc_gtest", "cc_unit")

package(default_visibility = [
    "//:testing",
    "//src/cli:__subpackages__",
    "//src/suites:__subpackages__",
])

cc_unit(
    name = "edges",
    deps = ["//src/graph"],
)

cc_unit(
    name = "oracle",
    deps = [
        "//src/base:ids",
        "//src/graph",
        "//src/graph:schedule",
    ],
)

cc_gtest(
    name = "oracle_test",
    deps = [
        ":edges",
        ":oracle",
        "//src/testing:graphs",
    ],
)
