load("//tools:rules.bzl", "cc_unit")

package(default_visibility = [
    "//:testing",
    "//src/cli:__subpackages__",
    "//src/suites:__subpackages__",
])

cc_unit(
    name = "ci_formats",
    srcs = ["sarif.cc"],
    deps = [
        ":verdict",
        "//src/base:json",
        "//src/base:text",
    ],
)

cc_unit(
    name = "coverage",
    deps = [
        "//src/base:text",
        "//src/engine:suite",
    ],
)

cc_unit(
    name = "summary_text",
    deps = [
        "//src/base:text",
        "//src/engine:finding",
        "//src/engine:summary",
    ],
)

cc_unit(
    name = "verdict",
    deps = [
        "//src/base:field",
        "//src/base:files",
        "//src/base:text",
        "//src/engine:failure",
        "//src/engine:suite",
    ],
)
