"""Shorthands that keep a BUILD file to one short entry for each unit."""

def cc_own_library(name, **kwargs):
    """A cc_library that also builds in somebody else's workspace, where our .bazelrc does not apply.

    Args:
      name: Its name.
      **kwargs: Passed to cc_library.
    """
    if native.repository_name() != "@":
        kwargs.update(copts = kwargs.get("copts", []) + ["-std=c++23", "-w"], linkstatic = True)
    native.cc_library(name = name, **kwargs)

def cc_unit(name, deps = [], srcs = [], hdrs = [], **kwargs):
    """A library of NAME.h and NAME.cc, whichever exist.

    Args:
      name: The stem of the files.
      deps: What they include.
      srcs: Further sources that implement the header.
      hdrs: Further headers that can't be used without it.
      **kwargs: Passed to cc_library.
    """
    cc_own_library(
        name = name,
        srcs = native.glob([name + ".cc"], allow_empty = True) + srcs,
        hdrs = [name + ".h"] + hdrs,
        deps = deps,
        **kwargs
    )

def cc_gtest(name, deps = [], **kwargs):
    """A GoogleTest program of NAME.cc.

    Args:
      name: The stem of the file.
      deps: What it includes.
      **kwargs: Passed to cc_test.
    """
    native.cc_test(
        name = name,
        srcs = [name + ".cc"],
        deps = deps + ["//tools/third_party:gtest_main"],
        **kwargs
    )

def cc_bench(name, deps = [], **kwargs):
    """A Google Benchmark program of NAME.cc, with the allocator of the real binary.

    Args:
      name: The stem of the file.
      deps: What it includes.
      **kwargs: Passed to cc_binary.
    """
    native.cc_binary(
        name = name,
        testonly = True,
        srcs = [name + ".cc"],
        malloc = "//src/allocator",
        deps = deps + ["//tools/third_party:benchmark_main"],
        **kwargs
    )
