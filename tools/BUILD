load(":precompiled_header.bzl", "precompiled_header")

precompiled_header(
    name = "standard_headers",
    header = "standard_headers.h",
    visibility = ["//:internal"],
)
