cc_library(
    name = "adapter",
    hdrs = [
        "adapter.h",
        "my_scheduler.h",
    ],
    deps = ["@peakfuzz//:scheduler"],
)

cc_test(
    name = "scheduler_test",
    srcs = ["scheduler_test.cc"],
    env = {"RC_PARAMS": "seed=1 max_success=2000"},
    deps = [
        ":adapter",
        "@peakfuzz//:properties",
    ],
)

# `bazel test` runs it briefly. `bazel run :scheduler_fuzzer -- -runs=-1` goes on until it finds something.
cc_test(
    name = "scheduler_fuzzer",
    srcs = ["scheduler_fuzzer.cc"],
    args = [
        "-runs=2000",
        "-seed=1",
    ],
    deps = [
        ":adapter",
        "@peakfuzz//:fuzzer",
    ],
)
