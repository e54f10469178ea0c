# From 22 on, clang-tidy passes over system headers, which makes it several times faster.
name: peakfuzz-tidy
channels:
  - conda-forge
dependencies:
  - clangxx=22.1.0
  - clang-tools=22.1.0
