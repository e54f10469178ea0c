load("//tools:rules.bzl", "cc_unit")

package(default_visibility = [
    "//:testing",
    "//src/api:__subpackages__",
    "//src/cli:__subpackages__",
    "//src/suites:__subpackages__",
])

cc_unit(
    name = "editor",
    deps = [
        "//src/base:random",
        "//src/graph:draft",
    ],
)

cc_unit(
    name = "emitter",
    deps = [
        ":mix",
        "//src/base:ids",
        "//src/base:json",
        "//src/base:random",
        "//src/graph",
        "//src/graph:draft",
    ],
)

cc_unit(
    name = "families",
    deps = [
        ":emitter",
        ":mix",
        ":mutator",
        "//src/base:error",
        "//src/base:random",
        "//src/base:text",
        "//src/graph",
        "//src/graph:draft",
    ],
)

cc_unit(
    name = "mix",
    deps = [
        "//src/base:random",
        "//src/graph",
        "//src/graph:settings",
    ],
)

cc_unit(
    name = "mutator",
    srcs = ["edits.cc"],
    deps = [
        ":editor",
        ":mix",
        "//src/base:random",
        "//src/graph",
        "//src/graph:draft",
        "//src/graph:graph_file",
        "//src/graph:schedule",
        "//src/graph:settings",
        "//src/oracle",
        "//src/suites/schedule:node_reductions",
    ],
)

cc_unit(
    name = "small_graphs",
    deps = [
        "//src/graph",
        "//src/graph:draft",
    ],
)
