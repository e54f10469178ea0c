load("//tools:rules.bzl", "cc_unit")

package(default_visibility = [
    "//:testing",
    "//src/api:__subpackages__",
    "//src/cli:__subpackages__",
    "//src/suites:__subpackages__",
    "//src/targets:__subpackages__",
])

cc_unit(
    name = "faults",
    srcs = [
        "answer_faults.cc",
        "cost_faults.cc",
        "input_faults.cc",
        "tracker_faults.cc",
    ],
    deps = [
        "//src/graph:answer",
        "//src/graph:draft",
        "//src/graph:settings",
        "//src/memory:estimate",
        "//src/memory:plan",
        "//src/memory:tracker",
        "//src/reorder:methods",
    ],
)

cc_unit(
    name = "recorder",
    deps = [
        "//src/graph:answer",
        "//src/graph:schedule",
        "//src/memory:plan",
        "//src/memory:tracker",
    ],
)

cc_unit(
    name = "target",
    srcs = [
        "messages.cc",
        "native_target.cc",
        "worker_target.cc",
    ],
    hdrs = ["messages.h"],
    deps = [
        ":faults",
        ":recorder",
        "//src/base:error",
        "//src/base:field",
        "//src/base:json",
        "//src/base:text",
        "//src/engine:profile",
        "//src/engine:suite",
        "//src/engine:target_spec",
        "//src/graph",
        "//src/graph:answer",
        "//src/graph:draft",
        "//src/graph:graph_file",
        "//src/graph:schedule",
        "//src/graph:settings",
        "//src/memory:estimate",
        "//src/memory:plan",
        "//src/memory:tracker",
        "//src/reorder:methods",
        "//src/targets/worker",
    ],
)
