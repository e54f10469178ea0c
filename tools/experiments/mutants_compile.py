"""The mutation experiment on whole compiles. Stock has faults there too, so a mutant is killed by `diff`."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path


def diff(options: argparse.Namespace, patch: Path) -> tuple[bool, str]:
    command = [options.peakfuzz, "diff", "--suite", "compile", "--python", sys.executable, "--patch", str(patch)]
    command += ["--time", options.time, "--seed", str(options.seed), "--json"]
    command += ["--jobs", options.jobs] if options.jobs else []
    with tempfile.TemporaryDirectory() as out:
        run = subprocess.run([*command, "--out", out], capture_output=True, text=True, check=False)
    if run.returncode not in (0, 1):
        return False, f"exit {run.returncode}: " + run.stderr.strip().rpartition("\n")[2]
    summary = json.loads(run.stdout)
    if not summary["broke"]:
        return False, f"nothing broke in {summary['cases']} cases"
    first = summary["broke"][0]
    return True, f"{first['check']} in {first['method']} at case {first['first_seen_case']}"


def run_diffs(options: argparse.Namespace, patches: dict[str, str]) -> None:
    """`patches` has the text of each, by its title."""
    options.out.mkdir(parents=True, exist_ok=True)
    killed = 0
    for number, (title, text) in enumerate(patches.items(), 1):
        patch = options.out / f"{number:03}_compile.py"
        patch.write_text(text)
        is_killed, words = diff(options, patch)
        killed += is_killed
        print(f"{number}/{len(patches)} {'killed' if is_killed else 'survived'}: {title}: {words}")
    print(f"\n{killed} of {len(patches)} killed. A survivor may be harmless, as one that only keeps a copy is.")
