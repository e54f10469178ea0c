load("//tools:rules.bzl", "cc_gtest", "cc_unit")

package(default_visibility = ["//:internal"])

cc_unit(
    name = "archive",
    deps = [
        ":error",
        ":files",
        ":text",
        "//tools/third_party:zlib",
    ],
)

cc_unit(name = "clock")

cc_unit(name = "error")

cc_unit(
    name = "field",
    deps = [
        ":error",
        ":json",
        ":text",
    ],
)

cc_unit(
    name = "files",
    srcs = ["read_text.cc"],
    deps = [
        ":error",
        ":text",
        "//tools/third_party:zlib",
    ],
)

cc_unit(name = "ids")

cc_unit(
    name = "json",
    srcs = ["json_parse.cc"],
    deps = [
        ":error",
        ":text",
        "//tools/third_party:json",
    ],
)

cc_unit(
    name = "literal",
    deps = [
        ":error",
        ":json",
    ],
)

cc_unit(name = "mishap")

cc_unit(name = "random")

cc_unit(
    name = "text",
    deps = ["//tools/third_party:fmt"],
)

cc_gtest(
    name = "base_test",
    deps = [
        ":error",
        ":field",
        ":files",
        ":json",
        ":random",
        ":text",
    ],
)
