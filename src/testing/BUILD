load("//tools:rules.bzl", "cc_unit")

package(default_visibility = ["//:internal"])

cc_unit(
    name = "graphs",
    testonly = True,
    deps = [
        "//src/base:json",
        "//src/base:text",
        "//src/graph",
        "//src/graph:graph_file",
        "//src/graph:schedule",
    ],
)
