load("//tools:rules.bzl", "cc_unit")

package(default_visibility = [
    "//:testing",
    "//src/api:__subpackages__",
    "//src/cli:__subpackages__",
    "//src/suites:__subpackages__",
    "//src/targets:__subpackages__",
])

cc_unit(
    name = "target",
    srcs = [
        "faults.cc",
        "native_target.cc",
        "worker_target.cc",
    ],
    hdrs = ["faults.h"],
    deps = [
        "//src/base:error",
        "//src/base:field",
        "//src/base:json",
        "//src/base:mishap",
        "//src/base:text",
        "//src/engine:judging",
        "//src/engine:profile",
        "//src/engine:suite",
        "//src/engine:target_spec",
        "//src/metadata:call",
        "//src/metadata:edits_file",
        "//src/metadata:queries",
        "//src/metadata:script",
        "//src/metadata:updater",
        "//src/targets/worker",
    ],
)
