load("//tools:rules.bzl", "cc_unit")

package(default_visibility = [
    "//:testing",
    "//src/api:__subpackages__",
    "//src/cli:__subpackages__",
    "//src/suites:__subpackages__",
])

cc_unit(
    name = "suites",
    deps = [
        "//src/base:error",
        "//src/base:json",
        "//src/base:text",
        "//src/engine:suite",
        "//src/suites/metadata:suite",
        "//src/suites/program:suite",
        "//src/suites/schedule:suite",
    ],
)
