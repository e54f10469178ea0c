workspace(name = "peakfuzz")

load("//tools/third_party:libfuzzer.bzl", "libfuzzer")
load("//tools/third_party:offline.bzl", "offline_stubs")

offline_stubs()

libfuzzer(name = "libfuzzer")
