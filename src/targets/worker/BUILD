load("//tools:rules.bzl", "cc_unit")

package(default_visibility = [
    "//:testing",
    "//src/api:__subpackages__",
    "//src/cli:__subpackages__",
    "//src/suites:__subpackages__",
    "//src/targets:__subpackages__",
])

cc_unit(
    name = "process",
    deps = [
        "//src/base:clock",
        "//src/base:error",
        "//src/base:text",
    ],
)

cc_unit(
    name = "python_package",
    srcs = ["//src/python:embedded_package"],
)

cc_unit(
    name = "worker",
    deps = [
        ":process",
        ":python_package",
        "//src/base:clock",
        "//src/base:error",
        "//src/base:field",
        "//src/base:files",
        "//src/base:json",
        "//src/base:mishap",
        "//src/base:text",
        "//src/engine:profile",
        "//src/engine:suite",
        "//src/engine:target_spec",
    ],
)
