load("//tools:rules.bzl", "cc_folder", "cc_own_library")

cc_folder(
    exclude = [
        "archive.cc",
        "archive.h",
    ],
    test_deps = [":archive"],
    visibility = ["//:internal"],
    deps = [
        "//tools/third_party:fmt",
        "//tools/third_party:json",
        "//tools/third_party:zlib",
    ],
)

# This stands apart so that a user's program, which may have codecs of its own, never gets libarchive's link options.
cc_own_library(
    name = "archive",
    srcs = ["archive.cc"],
    hdrs = ["archive.h"],
    visibility = ["//:internal"],
    deps = [
        ":base",
        "//tools/third_party:libarchive",
    ],
)
