"""Measures how many one-operator changes to PyTorch's passes a short campaign catches. Run it as tools/mutants."""

from __future__ import annotations

import argparse
import json
import linecache
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from mutants_answers import Comparison, generate_cases
from mutants_compile import run_diffs
from mutants_patches import PLANTED
from mutants_sites import Mutant, all_mutants


class Outcome(NamedTuple):
    status: int
    words: str


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/mutants [RELEASE]", description=__doc__)
    parser.add_argument("--suite", choices=["schedule", "compile"], default="schedule")
    parser.add_argument("--planted", action="store_true", help="try the compile suite's planted faults, and no mutants")
    parser.add_argument("--sample", type=int, default=100, metavar="N", help="how many mutants (default: 100)")
    parser.add_argument("--seed", type=int, default=1, help="of the sample and of each campaign (default: 1)")
    parser.add_argument("--only", action="append", metavar="FILE:LINE", help="sample from these lines only")
    parser.add_argument("--list", action="store_true", help="print the sample, and run nothing")
    parser.add_argument("--time", help="for each campaign (default: 10s, or 90s for whole compiles)")
    parser.add_argument("--jobs", help="for each campaign (default: peakfuzz's own)")
    parser.add_argument("--cases", type=int, default=3000, help="on which survivors are compared (default: 3000)")
    parser.add_argument("--out", type=Path, default=Path("peakfuzz-out/mutants"), help="gets patches and missed cases")
    parser.add_argument("--known", required=True, help="the known file of the stock release")
    parser.add_argument("--peakfuzz", required=True, help="the binary")
    options = parser.parse_args()
    options.time = options.time or ("90s" if options.planted or options.suite == "compile" else "10s")
    return options


def fuzz(options: argparse.Namespace, patch: Path | None) -> Outcome:
    command = [options.peakfuzz, "fuzz", "--target", "torch", "--python", sys.executable, "--known", options.known]
    command += ["--fail-on", "parity", "--fail-fast", "--time", options.time, "--seed", str(options.seed), "--json"]
    command += ["--jobs", options.jobs] if options.jobs else []
    command += ["--patch", str(patch)] if patch else []
    with tempfile.TemporaryDirectory() as out:
        run = subprocess.run([*command, "--out", out], capture_output=True, text=True, check=False)
    if run.returncode not in (0, 1):
        return Outcome(run.returncode, f"exit {run.returncode}: " + run.stderr.strip().rpartition("\n")[2])
    summary = json.loads(run.stdout)
    for finding in summary["findings"]:
        if not finding["known"]:
            words = f"{finding['check']} in {finding['method']} after {finding['first_seen_seconds']:.1f} s"
            return Outcome(run.returncode, words)
    return Outcome(run.returncode, f"nothing new in {summary['cases']} cases")


def run_campaigns(options: argparse.Namespace, sample: list[Mutant]) -> dict[Mutant, Path]:
    """Returns the survivors, with their patches."""
    # A finding that the stock release also gives would count as a kill of every mutant.
    control = fuzz(options, None)
    if control.status != 0:
        sys.exit(f"The stock release must pass with {options.known}, but gave: {control.words}")
    print(f"Stock: {control.words}")
    options.out.mkdir(parents=True, exist_ok=True)
    survivors = {}
    for number, mutant in enumerate(sample, 1):
        patch = options.out / f"{number:03}_{Path(mutant.file).stem}_{mutant.line}.py"
        patch.write_text(mutant.patch())
        outcome = fuzz(options, patch)
        print(f"{number}/{len(sample)} {'killed' if outcome.status == 1 else 'survived'}: {mutant}: {outcome.words}")
        if outcome.status != 1:
            survivors[mutant] = patch
    return survivors


def sort_survivors(options: argparse.Namespace, survivors: dict[Mutant, Path]) -> tuple[list[str], list[str]]:
    """Describes those that change an answer, and those that change none."""
    missed: list[str] = []
    harmless: list[str] = []
    if not survivors:
        return missed, harmless
    print(f"Comparing the survivors' answers with the stock ones on {options.cases} cases.")
    comparison = Comparison(generate_cases(options.peakfuzz, options.cases), list(survivors))
    for mutant in sorted(survivors, key=lambda mutant: (mutant.file, mutant.line)):
        patch = survivors[mutant]
        text = f"  {mutant}\n    {linecache.getline(mutant.file, mutant.line).strip()}\n"
        text += f"    {patch}, reached by {comparison.cases_reaching(mutant)} cases"
        difference = comparison.difference(mutant, patch)
        if difference is None:
            harmless.append(text)
            continue
        text += f": {difference.what}"
        if difference.case is not None:
            patch.with_suffix(".json").write_text(json.dumps(difference.case))
            text += f" on {patch.with_suffix('.json')}"
        missed.append(text)
    return missed, harmless


def main() -> None:
    options = parse_arguments()
    if options.planted:
        return run_diffs(options, {name: slip.patch(name) for name, slip in PLANTED.items()})
    everything = all_mutants(options.suite)
    pool = [mutant for mutant in everything if not options.only or mutant.place in options.only]
    # Shuffled, so that a larger sample starts with the smaller one.
    random.Random(options.seed).shuffle(pool)
    sample = pool[: options.sample]
    print(f"{len(sample)} of {len(everything)} mutants, seed {options.seed}")
    if options.list or not sample:
        print(*sample, sep="\n")
        return
    if options.suite == "compile":
        return run_diffs(options, {str(mutant): mutant.patch() for mutant in sample})
    survivors = run_campaigns(options, sample)
    missed, harmless = sort_survivors(options, survivors)
    for title, entries in (("No answer changed:", harmless), ("Survived, but changes an answer:", missed)):
        if entries:
            print(f"\n{title}", *entries, sep="\n")
    killed = len(sample) - len(survivors)
    print(f"\n{killed} killed, {len(missed)} survived but change an answer, {len(harmless)} changed no answer")
    if killed or missed:
        print(f"{killed / (killed + len(missed)):.1%} of those that change an answer were killed")


if __name__ == "__main__":
    main()
