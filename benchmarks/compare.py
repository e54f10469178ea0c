"""Measures PyTorch and native in one run, and prints Markdown tables. Exits 1 if a target is missed."""

import argparse
import os
import re
import sys
import tempfile
from pathlib import Path

import bounds
import campaigns
import compiles
import passes
from common import Setup, TargetResult, print_table

PARTS = {
    "real": passes.real_graphs,
    "sizes": passes.generated_graphs,
    "raise": passes.raising,
    "scaling": passes.scaling,
    "check": bounds.check_time,
    "signals": bounds.signals,
    "campaign": campaigns.rates,
    "jobs": campaigns.two_jobs,
    "memory": campaigns.memory,
    "compile": compiles.rate,
    "agreement": compiles.agreement,
    "compile-memory": compiles.memory,
}
USUAL = [name for name in PARTS if name not in ("memory", "agreement", "compile-memory")]


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cores = len(os.sched_getaffinity(0))
    return f"{model[1] if model else 'Unknown processor'}, {cores} cores, load {os.getloadavg()[0]:.1f} at the start."


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/benchmark", description=__doc__)
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)} (default: all but the three long ones)"
    )
    for flag in ("--peakfuzz", "--graph-bench", "--functions", "--python", "--known"):
        parser.add_argument(flag, required=True, type=os.path.abspath, help=argparse.SUPPRESS)
    parser.add_argument("--patience", type=float, default=10, help="the CPU seconds that PyTorch gets for one call")
    parser.add_argument("--torch-nodes", type=int, default=100_000, help="sizes: the largest graph that PyTorch gets")
    parser.add_argument("--minutes", type=float, default=30, help="memory: the length of the campaigns")
    arguments = vars(parser.parse_args())
    chosen = arguments.pop("parts") or USUAL
    if unknown := [name for name in chosen if name not in PARTS]:
        parser.error(f"no part is named {unknown[0]!r}; there are {', '.join(PARTS)}")

    print(machine())
    results: list[TargetResult] = []
    with tempfile.TemporaryDirectory() as folder:
        for name in chosen:
            print(f"\n## {name}")
            results += PARTS[name](Setup(folder=Path(folder), **arguments))
    if results:
        print("\n## Targets")
        rows = [[each.measure, each.target, each.result, "yes" if each.met else "**no**"] for each in results]
        print_table(["Measure", "Target", "Result", "Met"], rows)
    return 0 if all(each.met for each in results) else 1


if __name__ == "__main__":
    sys.exit(main())
