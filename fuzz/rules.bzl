"""A libFuzzer target, and a plain test that runs its seeds."""

def fuzz_target(name, deps = [], seeds = "corpus/seeds"):
    """Declares NAME_fuzzer and NAME_test from NAME.cc.

    Args:
      name: The stem of the source, which defines fuzz_target().
      deps: What it includes, besides target.h.
      seeds: The folder of inputs that the test runs.
    """
    native.cc_library(name = name, srcs = [name + ".cc"], deps = deps + [":target"], alwayslink = True)
    native.cc_binary(name = name + "_fuzzer", deps = [":" + name, ":main"])
    native.cc_test(
        name = name + "_test",
        data = ["//corpus", ":seeds"],
        env = {"SEEDS": seeds},
        deps = [":" + name, ":seeds_test"],
    )
