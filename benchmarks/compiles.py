"""The parts that measure the compile suite."""

import os

from campaigns import fuzz_command, watch_memory
from common import HERE, Setup, TargetResult, at_least, duration, print_table, run_json, times

# Nothing is blamed on this pass, so nothing is minimized. Failures are still blamed, and a share still runs stock.
SEARCH_ONLY = ["--suite", "compile", "--method", "remove_assert_ops", "--jobs", 1]


def rate(setup: Setup) -> list[TargetResult]:
    run_json(setup.functions, "write", setup.folder / "functions", 41, 1)
    os.environ["PYTHONPATH"] = str(HERE.parent / "src/python")
    plain = run_json(setup.python, "-B", HERE / "plain_compiles.py", setup.folder / "functions")
    # One job does one thing at a time, so its CPU time is at most the time on the clock.
    summary = run_json(*fuzz_command(setup, "torch", *SEARCH_ONLY, "--runs", 600), exit_codes=(0, 1))
    ours = summary["seconds"] / summary["counts"]["checks"]["crash"]
    print_table(
        ["A compiled case: a plain loop", "peakfuzz", "Ratio"], [[*map(duration, (plain, ours)), times(plain / ours)]]
    )
    return [at_least("The compile suite, against a plain loop over torch.compile", 6, plain / ours)]


def agreement(setup: Setup) -> list[TargetResult]:
    counts = run_json(setup.functions, "agree", setup.python, 104_000, 1, exit_codes=(0, 1))
    print_table(list(counts), [[f"{count:,}" for count in counts.values()]])
    met = counts["differ"] == 0 and counts["agree"] >= 100_000
    return [TargetResult("Programs on which the interpreter equals eager", "100,000", f"{counts['agree']:,}", met)]


def memory(setup: Setup) -> list[TargetResult]:
    command = fuzz_command(setup, "torch", *SEARCH_ONLY, "--time", f"{setup.minutes * 60}s")
    summary, parts = watch_memory(command, setup.minutes)
    levels = [sorted(samples)[len(samples) // 2] for samples in parts]
    header = ["Cases", *(f"MiB in part {number + 1}" for number in range(len(parts)))]
    print_table(header, [[f"{summary['cases']:,}", *(f"{mib:.0f}" for mib in levels)]])
    growth = levels[-1] / max(levels[: len(levels) // 2]) - 1
    return [
        TargetResult(
            "Growth of memory in the second half, on whole compiles", "under 2%", f"{growth:.1%}", growth < 0.02
        )
    ]
