"""A libFuzzer target, and a plain test that runs its seeds."""

load("//tools:rules.bzl", "cc_own_library")

def fuzz_target(name, seeds = "corpus/seeds"):
    """Declares NAME_fuzzer and NAME_test from NAME.cc.

    Args:
      name: The stem of the source, which defines fuzz_target().
      seeds: The folder of inputs that the test runs.
    """
    cc_own_library(name = name, srcs = [name + ".cc"], alwayslink = True, deps = [":target"])
    native.cc_binary(name = name + "_fuzzer", deps = [":" + name, ":main"])
    native.cc_test(
        name = name + "_test",
        data = ["//corpus", ":seeds"],
        env = {"SEEDS": seeds},
        deps = [":" + name, ":seeds_test"],
    )
