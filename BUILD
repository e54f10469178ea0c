# Everything under src/ is internal: the commands, the formats and the protocol are the interface.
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
