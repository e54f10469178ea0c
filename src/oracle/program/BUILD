load("//tools:rules.bzl", "cc_unit")

package(default_visibility = [
    "//:testing",
    "//src/cli:__subpackages__",
    "//src/intake:__subpackages__",
    "//src/report:__subpackages__",
    "//src/suites:__subpackages__",
])

cc_unit(
    name = "execution",
    deps = [
        ":meaning",
        "//src/graph",
        "//src/program",
        "//src/program:compiled",
    ],
)

cc_unit(
    name = "meaning",
    deps = [
        "//src/base:ids",
        "//src/program",
        "//src/program:config",
    ],
)
