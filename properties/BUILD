load("//tools:rules.bzl", "cc_folder")

cc_folder(
    testonly = True,
    test_attrs = {"env": {"RC_PARAMS": "seed=1"}},
    deps = [
        "//src/suites",
        "//tools/third_party:gtest_main",
        "//tools/third_party:rapidcheck",
    ],
)
