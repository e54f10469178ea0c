# What the Python tests need: pytest, Playwright for the pages, and the tools that check the examples and the packages.
name: peakfuzz-tests
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pytest=9.1
  - pytest-xdist=3.8
  - playwright-python=1.58
  - playwright=1.58 # The driver, which must be of the same release.
  - libxml2 # xmllint counts the results.
  - pip
  - nodejs
  - actionlint
  - shellcheck
