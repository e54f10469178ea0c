# Runs the sanitizer targets of fuzz/: briefly on a pull request, and for an hour at night.
name: ClusterFuzzLite

on:
  pull_request:
  schedule:
    - cron: "43 3 * * *"

permissions:
  actions: read
  contents: read

jobs:
  fuzz:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        sanitizer: [address, undefined]
    steps:
      - uses: google/clusterfuzzlite/actions/build_fuzzers@v1
        with:
          language: c++
          github-token: ${{ secrets.GITHUB_TOKEN }}
          sanitizer: ${{ matrix.sanitizer }}
      - uses: google/clusterfuzzlite/actions/run_fuzzers@v1
        with:
          github-token: ${{ secrets.GITHUB_TOKEN }}
          mode: ${{ github.event_name == 'pull_request' && 'code-change' || 'batch' }}
          fuzz-seconds: ${{ github.event_name == 'pull_request' && 300 || 3600 }}
          sanitizer: ${{ matrix.sanitizer }}
      - uses: google/clusterfuzzlite/actions/run_fuzzers@v1
        if: ${{ !cancelled() && github.event_name == 'schedule' && matrix.sanitizer == 'address' }}
        with:
          github-token: ${{ secrets.GITHUB_TOKEN }}
          mode: prune
          fuzz-seconds: 600
          sanitizer: address
