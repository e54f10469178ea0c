"""Measures how soon each engine finds each planted fault and each known PyTorch fault, and prints Markdown."""

import argparse
import json
import math
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]
ENGINES = ("random", "libfuzzer")
# A planted fault gets ever longer runs until one finds it, since its own check may not be the first to fire.
RUN_LENGTHS = (400, 4_000, 20_000, 150_000)
SHORT_NAMES = {"reorder_communication_preserving_peak_memory": "R", "sink_waits_iterative": "S"}


@dataclass(frozen=True)
class Score:
    seconds: float = math.inf
    cases: float = math.inf
    nodes: float = math.inf


def first_score(summary: Json, wanted: Callable[[Json], bool]) -> Score:
    found = [finding for finding in summary["findings"] if wanted(finding)]
    if not found:
        return Score()
    first = min(found, key=lambda finding: finding["first_seen_case"])
    return Score(first["first_seen_seconds"], first["first_seen_case"] + 1, min(each["nodes"] for each in found))


def run_json(binary: str, *arguments: str) -> Any:
    done = subprocess.run([binary, *arguments, "--json"], capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1):
        raise SystemExit(done.stderr)
    return json.loads(done.stdout)


def fuzz(binary: str, engine: str, seed: int, *arguments: str) -> Json:
    with tempfile.TemporaryDirectory() as out:
        summary: Json = run_json(binary, "fuzz", "--engine", engine, "--seed", str(seed), "--out", out, *arguments)
    return summary


def planted_score(binary: str, fault: Json, engine: str, seed: int) -> Score:
    score = Score()
    only_fault = False  # No other check has fired, so the first finding will do.
    for runs in RUN_LENGTHS:
        arguments = ["--suite", fault["suite"], "--plant", fault["name"], "--runs", str(runs), "--jobs", "1"]
        summary = fuzz(binary, engine, seed, *arguments, *(["--fail-fast"] if only_fault else []))
        score = first_score(summary, lambda finding: finding["check"] == fault["check"])
        only_fault = not summary["findings"]
        if score != Score():
            break
    return score


def matches(entry: Json) -> Callable[[Json], bool]:
    def covered(finding: Json) -> bool:
        return (
            all(finding[key] == entry[key] for key in ("method", "check"))
            and (finding["symptom"] + ":").startswith(entry["symptom"] + ":")
            and set(entry["conditions"]) <= set(finding["conditions"])
        )

    return covered


def row(name: str, scores: dict[str, list[Score]]) -> str:
    cells = [name]
    for engine in ENGINES:
        found = sum(score != Score() for score in scores[engine])
        seconds = statistics.median(score.seconds for score in scores[engine])
        cases = statistics.median(score.cases for score in scores[engine])
        cells += [f"{found}/{len(scores[engine])}"]
        cells += ["-", "-"] if math.isinf(cases) else [f"{seconds:.2f}", f"{cases:,.0f}"]
    sizes = [score.nodes for engine in ENGINES for score in scores[engine] if score != Score()]
    return "| " + " | ".join([*cells, f"{statistics.median(sizes):.0f}" if sizes else "-"]) + " |"


def print_table(title: str, rows: dict[str, dict[str, list[Score]]]) -> None:
    print(f"\n## {title}\n")
    print("| Fault | " + " | ".join(f"{engine}: found | s | cases" for engine in ENGINES) + " | Nodes |")
    print("|---|" + "--:|" * (3 * len(ENGINES) + 1))
    rarest_first = sorted(rows, key=lambda name: -statistics.median(score.cases for score in rows[name]["random"]))
    for name in rarest_first:
        print(row(name, rows[name]), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peakfuzz", required=True, help="the binary")
    parser.add_argument("--python", help="an interpreter with torch; without it, planted faults only")
    parser.add_argument("--known", type=Path, help="the known file of that torch")
    parser.add_argument("--fault", action="append", help="only this planted fault")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--time", default="30s", help="the length of each PyTorch run")
    options = parser.parse_args()
    seeds = range(1, options.seeds + 1)

    faults = [f for f in run_json(options.peakfuzz, "list", "faults") if f["name"] in (options.fault or [f["name"]])]
    planted = {
        f"`{fault['name']}`": {e: [planted_score(options.peakfuzz, fault, e, seed) for seed in seeds] for e in ENGINES}
        for fault in faults
    }
    if planted:
        print_table("Planted faults", planted)
    if not options.python:
        return
    arguments = ("--python", options.python, "--time", options.time)
    runs = {engine: [fuzz(options.peakfuzz, engine, seed, *arguments) for seed in seeds] for engine in ENGINES}
    known = {}
    for entry in json.loads(options.known.read_text())["entries"]:
        if entry["suite"] != "schedule":
            continue
        name = f"{entry['check']} in {SHORT_NAMES.get(entry['method'], entry['method'])}: {entry['note'].split('.')[0]}"
        known[name] = {engine: [first_score(summary, matches(entry)) for summary in runs[engine]] for engine in ENGINES}
    print_table(f"Faults of {runs['random'][0]['target']}", known)


if __name__ == "__main__":
    main()
