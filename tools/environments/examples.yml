# What the examples and the packages are tested with.
name: peakfuzz-examples
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - pytest
  - nodejs
  - actionlint
  - shellcheck
