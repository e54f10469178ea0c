# Graphviz draws the graphs in the tests of `inspect`, and Biome formats and lints the pages' JavaScript and CSS.
name: peakfuzz-pages
channels:
  - conda-forge
dependencies:
  - biome=2.4.10
  - graphviz=14.1.2
