# Everything under src/ is internal, but for the three libraries at the end of this file.
package_group(
    name = "internal",
    packages = ["//..."],
)

# An oracle shares no code with what it judges, so it sees only the folders of the cases' types.
package_group(
    name = "all_but_oracles",
    packages = [
        "-//src/suites/metadata/graph",
        "-//src/suites/program/oracle",
        "-//src/suites/schedule/oracle",
        "//...",
    ],
)

cc_binary(
    name = "peakfuzz",
    malloc = "//src/allocator",
    visibility = ["//visibility:public"],
    deps = ["//src/cli"],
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
    deps = ["//src/cli"],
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
