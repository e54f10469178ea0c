load("//tools:rules.bzl", "cc_folder")

cc_folder(
    visibility = ["//:internal"],
    deps = [
        "//tools/third_party:fmt",
        "//tools/third_party:json",
        "//tools/third_party:libarchive",
        "//tools/third_party:zlib",
    ],
)
