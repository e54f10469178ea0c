workspace(name = "peakfuzz")

load("//tools:workspace.bzl", "peakfuzz_workspace")

peakfuzz_workspace(offline = True)
