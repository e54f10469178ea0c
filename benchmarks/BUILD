load("//tools:rules.bzl", "cc_bench", "cc_folder")

cc_folder(
    testonly = True,
    exclude = ["*_bench.cc"],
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
