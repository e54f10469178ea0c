"""What a WORKSPACE calls to build peakfuzz, its own or anybody else's."""

load("//tools:commit.bzl", "commit")
load("//tools/third_party:libfuzzer.bzl", "libfuzzer")
load("//tools/third_party:offline.bzl", "offline_stubs")

# buildifier: disable=unnamed-macro
def peakfuzz_workspace(offline = False):
    """Declares the repositories that peakfuzz's targets refer to. None downloads anything.

    Args:
      offline: Also stands in for rules_cc, rules_python and bazel_skylib, which Bazel would download.
    """
    if offline:
        offline_stubs()
    if not native.existing_rule("libfuzzer"):
        libfuzzer(name = "libfuzzer")
    commit(name = "peakfuzz_commit")
