load("//tools:rules.bzl", "cc_gtest", "cc_unit")

package(default_visibility = [
    "//:testing",
    "//src/cli:__subpackages__",
    "//src/oracle:__subpackages__",
    "//src/suites:__subpackages__",
    "//src/targets:__subpackages__",
])

cc_unit(
    name = "call",
    srcs = [
        "gathering_rules.cc",
        "pointwise_rules.cc",
        "view_rules.cc",
    ],
    hdrs = ["rules.h"],
    deps = [
        ":tensor",
        "//src/base:ids",
        "//src/base:text",
    ],
)

cc_unit(
    name = "edits_file",
    deps = [
        ":script",
        "//src/base:field",
        "//src/base:json",
        "//src/base:text",
    ],
)

cc_unit(
    name = "queries",
    deps = [":typed_graph"],
)

cc_unit(
    name = "script",
    deps = [":typed_graph"],
)

cc_unit(name = "tensor")

cc_unit(
    name = "typed_graph",
    deps = [
        ":call",
        "//src/base:ids",
    ],
)

cc_unit(
    name = "updater",
    deps = [":typed_graph"],
)

cc_gtest(
    name = "metadata_test",
    deps = [
        ":edits_file",
        ":queries",
        ":updater",
        "//src/base:text",
    ],
)
