load("//tools:rules.bzl", "cc_unit")

package(default_visibility = [
    "//:testing",
    "//src/cli:__subpackages__",
    "//src/oracle:__subpackages__",
    "//src/suites:__subpackages__",
    "//src/targets:__subpackages__",
])

cc_unit(
    name = "compiled",
    deps = [
        ":program",
        "//src/base:ids",
        "//src/base:mishap",
        "//src/graph",
    ],
)

cc_unit(
    name = "config",
    deps = [
        "//src/base:field",
        "//src/base:ids",
        "//src/base:json",
        "//src/base:literal",
        "//src/base:text",
        "//src/graph:settings",
    ],
)

cc_unit(
    name = "dependencies",
    deps = [
        ":program",
        "//src/base:ids",
    ],
)

cc_unit(
    name = "lowering",
    deps = [
        ":dependencies",
        ":program",
        "//src/base:ids",
        "//src/graph",
        "//src/graph:draft",
    ],
)

cc_unit(
    name = "partition",
    deps = [
        ":config",
        ":program",
        "//src/base:ids",
        "//src/graph:schedule",
        "//src/memory:estimate",
        "//src/memory:plan",
    ],
)

cc_unit(
    name = "pipeline",
    deps = [
        ":compiled",
        ":config",
        ":dependencies",
        ":lowering",
        ":partition",
        ":program",
        ":reuse",
        "//src/graph:draft",
        "//src/graph:schedule",
        "//src/memory:estimate",
        "//src/memory:plan",
        "//src/reorder:methods",
    ],
)

cc_unit(
    name = "program",
    deps = [
        "//src/base:ids",
        "//src/base:text",
        "//src/graph",
    ],
)

cc_unit(
    name = "program_file",
    deps = [
        ":config",
        ":program",
        ":rules",
        "//src/base:field",
        "//src/base:json",
        "//src/base:text",
    ],
)

cc_unit(
    name = "reuse",
    deps = [
        ":compiled",
        ":program",
        "//src/graph",
        "//src/graph:schedule",
    ],
)

cc_unit(
    name = "rules",
    deps = [
        ":program",
        "//src/base:error",
        "//src/base:ids",
        "//src/base:text",
    ],
)
