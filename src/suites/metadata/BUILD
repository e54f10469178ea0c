load("//tools:rules.bzl", "cc_unit")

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
        "//src/metadata:edits_file",
        "//src/metadata:script",
    ],
)

cc_unit(
    name = "checks",
    srcs = ["update_check.cc"],
    deps = [
        ":case",
        ":comparison",
        "//src/base:text",
        "//src/engine:failure",
        "//src/engine:judging",
        "//src/targets/metadata:target",
    ],
)

cc_unit(
    name = "comparison",
    deps = [
        "//src/base:text",
        "//src/metadata:typed_graph",
    ],
)

cc_unit(
    name = "composer",
    deps = [
        ":case",
        ":proposals",
        "//src/base:random",
        "//src/metadata:script",
    ],
)

cc_unit(
    name = "generate",
    deps = [
        ":case",
        ":composer",
        ":proposals",
        ":reductions",
        "//src/base:error",
        "//src/base:random",
        "//src/base:text",
        "//src/engine:failure",
    ],
)

cc_unit(
    name = "judge",
    deps = [
        ":case",
        ":checks",
        ":comparison",
        "//src/base:field",
        "//src/base:random",
        "//src/base:text",
        "//src/engine:features",
        "//src/engine:judging",
        "//src/engine:suite",
        "//src/targets/metadata:target",
    ],
)

cc_unit(
    name = "proposals",
    deps = [
        "//src/base:random",
        "//src/metadata:call",
    ],
)

cc_unit(
    name = "reductions",
    deps = [
        ":case",
        "//src/engine:suite",
    ],
)

cc_unit(
    name = "suite",
    deps = [
        ":case",
        ":checks",
        ":generate",
        ":judge",
        ":reductions",
        "//src/base:error",
        "//src/base:text",
        "//src/engine:judging",
        "//src/engine:suite",
        "//src/metadata:edits_file",
        "//src/targets/metadata:target",
    ],
)
