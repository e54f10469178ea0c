"""Shorthands that keep a BUILD file to one entry for its folder."""

def _attributes(deps):
    if native.repository_name() != "@":
        # In somebody else's workspace our .bazelrc does not apply, and their flags may not suit a precompiled header.
        return dict(deps = deps, copts = ["-std=c++23", "-w"])
    return dict(
        deps = deps + ["//tools:standard_headers"],
        copts = ["-include-pch", "$(BINDIR)/tools/standard_headers.pch"],
    )

def cc_own_library(name, deps = [], **kwargs):
    """A cc_library that is compiled as all of peakfuzz is.

    Args:
      name: Its name.
      deps: What it includes.
      **kwargs: Passed to cc_library.
    """
    native.cc_library(name = name, linkstatic = True, **(_attributes(deps) | kwargs))

# buildifier: disable=unnamed-macro
def cc_folder(deps = [], srcs = [], exclude = [], test_deps = [], test_attrs = {}, visibility = ["//:all_but_oracles"], **kwargs):
    """One library of all the sources in this folder, named after it, and a GoogleTest program for each *_test.cc.

    Args:
      deps: The folders and libraries that the sources include. Whatever those depend on may be included too.
      srcs: Generated sources.
      exclude: Sources that another rule builds.
      test_deps: What only the tests include.
      test_attrs: Passed to each cc_test.
      visibility: Who may depend on the library. An oracle may not, unless this says so.
      **kwargs: Passed to cc_library.
    """
    name = native.package_name().rpartition("/")[2]
    tests = native.glob(["*_test.cc"], exclude, allow_empty = True)
    cc_own_library(
        name = name,
        srcs = native.glob(["*.cc"], exclude + tests, allow_empty = True) + srcs,
        hdrs = native.glob(["*.h"], exclude),
        visibility = visibility,
        deps = deps,
        **kwargs
    )
    for test in tests:
        native.cc_test(
            name = test.removesuffix(".cc"),
            srcs = [test],
            **(_attributes(test_deps + [":" + name, "//tools/third_party:gtest_main"]) | test_attrs)
        )

def cc_bench(name, deps = []):
    """A Google Benchmark program of NAME.cc, with the allocator of the real binary.

    Args:
      name: The stem of the file.
      deps: What it includes.
    """
    native.cc_binary(
        name = name,
        testonly = True,
        srcs = [name + ".cc"],
        malloc = "//src/allocator",
        **_attributes(deps + ["//tools/third_party:benchmark_main"])
    )
