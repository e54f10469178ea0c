load("//tools:rules.bzl", "cc_bench", "cc_folder")

cc_folder(
    testonly = True,
    exclude = [
        "*_bench.cc",
        "functions.cc",
    ],
    deps = ["//src/suites"],
)

cc_bench(
    name = "graph_bench",
    deps = [":benchmarks"],
)

cc_bench(
    name = "suite_bench",
    deps = [":benchmarks"],
)

cc_binary(
    name = "functions",
    srcs = ["functions.cc"],
    deps = ["//src/suites/compile"],
)
