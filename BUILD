# Everything under src/ is internal, but for the three libraries at the end of this file.
package_group(
    name = "internal",
    packages = ["//..."],
)

# May reach into any layer.
package_group(
    name = "testing",
    packages = [
        "//benchmarks/...",
        "//fuzz/...",
        "//properties/...",
        "//src/testing/...",
    ],
)

cc_binary(
    name = "peakfuzz",
    malloc = "//src/allocator",
    visibility = ["//visibility:public"],
    deps = ["//src/cli:main"],
)

# The same objects, linked to need only glibc. tools/package takes the path of the environment out of it.
cc_binary(
    name = "peakfuzz_release",
    linkopts = [
        "-l:libstdc++.a",
        "-static-libgcc",
        "-s",
    ],
    malloc = "//src/allocator",
    deps = ["//src/cli:main"],
)

alias(
    name = "scheduler",
    actual = "//src/api:scheduler",
    visibility = ["//visibility:public"],
)

alias(
    name = "properties",
    actual = "//src/api:properties",
    visibility = ["//visibility:public"],
)

alias(
    name = "fuzzer",
    actual = "//src/api:fuzzer",
    visibility = ["//visibility:public"],
)
