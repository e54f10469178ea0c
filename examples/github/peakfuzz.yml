# Copy this to .github/workflows/. It fuzzes briefly on a pull request, and for an hour on four machines at night.
# Set the repository variable PEAKFUZZ_PACKAGE to the address of peakfuzz's wheel. If you keep a known file, give it as a
# second --known.
name: peakfuzz

on:
  pull_request:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: peakfuzz-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  fuzz:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        shard: ${{ fromJSON(github.event_name == 'pull_request' && '["0/1"]' || '["0/4", "1/4", "2/4", "3/4"]') }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install peakfuzz and the code under test
        env:
          PACKAGE: ${{ vars.PEAKFUZZ_PACKAGE }}
        run: pip install "$PACKAGE" torch
      - uses: actions/cache/restore@v4
        with:
          path: peakfuzz-corpus
          key: peakfuzz-corpus-${{ github.run_id }}
          restore-keys: peakfuzz-corpus-
      - name: Fuzz
        env:
          SHARD: ${{ matrix.shard }}
          TIME: ${{ github.event_name == 'pull_request' && '1m' || '30m' }}
        # Findings (exit 1) are for the next job to report. A corpus is of one suite, so that suite has a run of its own.
        run: |
          peakfuzz fuzz --target torch --known stock --time "$TIME" --seed "$GITHUB_RUN_ID" --shard "$SHARD" \
            --suite compile,program,metadata --out peakfuzz-out || [ $? -eq 1 ]
          peakfuzz fuzz --target torch --known stock --time "$TIME" --seed "$GITHUB_RUN_ID" --shard "$SHARD" \
            --suite schedule --corpus peakfuzz-corpus --out peakfuzz-out || [ $? -eq 1 ]
      - name: Drop the cases that add nothing to the corpus
        if: github.event_name != 'pull_request'
        run: peakfuzz corpus prune peakfuzz-corpus --target torch
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: peakfuzz-shard-${{ strategy.job-index }}
          path: |
            peakfuzz-out
            peakfuzz-corpus
          overwrite: true
          retention-days: 3

  report:
    needs: fuzz
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions:
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install peakfuzz
        env:
          PACKAGE: ${{ vars.PEAKFUZZ_PACKAGE }}
        run: pip install "$PACKAGE"
      - uses: actions/download-artifact@v4
        with:
          pattern: peakfuzz-shard-*
          path: shards
      - name: Merge, and fail on a new finding or a missing shard
        run: >-
          peakfuzz merge shards --out findings
          --junit findings/junit.xml --sarif findings/peakfuzz.sarif --markdown "$GITHUB_STEP_SUMMARY"
      - name: Set the corpus aside
        id: corpus
        if: ${{ !cancelled() }}
        run: mv findings/corpus peakfuzz-corpus
      - uses: actions/cache/save@v4
        if: ${{ !cancelled() && steps.corpus.outcome == 'success' && github.event_name != 'pull_request' }}
        with:
          path: peakfuzz-corpus
          key: peakfuzz-corpus-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: peakfuzz-findings
          path: findings
          overwrite: true
      - name: Leave out the known findings, since GitHub ignores suppressions
        if: ${{ !cancelled() }}
        shell: python
        run: |
          import json
          with open("findings/peakfuzz.sarif", encoding="utf-8") as file:
              log = json.load(file)
          for run in log["runs"]:
              if "results" in run:
                  run["results"] = [result for result in run["results"] if not result["suppressions"]]
          with open("alerts.sarif", "w", encoding="utf-8") as file:
              json.dump(log, file)
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() }}
        with:
          sarif_file: alerts.sarif
          category: peakfuzz
