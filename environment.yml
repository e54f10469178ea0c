name: peakfuzz
channels:
  - conda-forge
dependencies:
  - bazel=7.7.1
  - buildifier=8.5.1
  - clangxx=20.1.8
  - clang-tools=20.1.8
  - compiler-rt=20.1.8
  - lld=20.1.8
  - llvm-tools=20.1.8
  - libstdcxx-devel_linux-64=16.2
  - sysroot_linux-64=2.28 # oldest glibc a release binary runs on
  - patchelf
  - benchmark=1.9.5
  - cli11=2.7.2
  - fmt=12.2
  - gtest=1.17
  - libarchive=3.8
  - libmd=1.1
  - nlohmann_json=3.12
  - rapidcheck=2023.4.13
  - zlib=1.3
  - python=3.12
  - ruff=0.16.9
  - mypy=1.20.0
