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
    deps = [
        "//src/program:compiled",
        "//src/program:pipeline",
    ],
)

cc_unit(
    name = "target",
    srcs = [
        "native_target.cc",
        "worker_target.cc",
    ],
    deps = [
        ":faults",
        "//src/base:error",
        "//src/base:field",
        "//src/base:json",
        "//src/base:text",
        "//src/engine:judging",
        "//src/engine:profile",
        "//src/engine:suite",
        "//src/engine:target_spec",
        "//src/program",
        "//src/program:compiled",
        "//src/program:config",
        "//src/program:pipeline",
        "//src/program:program_file",
        "//src/reorder:methods",
        "//src/targets/worker",
    ],
)
