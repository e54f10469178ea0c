"""The parts that run whole campaigns of the real binary."""

import contextlib
import json
import resource
import shlex
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import HERE, Json, Setup, TargetResult, at_least, figure, give_up, print_table, run_json, times
from passes import METHODS

TARGETS = ["native", "torch"]
MEMORY_PARTS = 6


def fuzz_command(setup: Setup, target: str, *flags: object, python: object = None) -> list[str]:
    # With the known file, PyTorch's faults are only counted while the campaign runs, as in a user's CI.
    torch = ["--python", python or setup.python, "--known", setup.known] if target == "torch" else []
    out = tempfile.mkdtemp(dir=setup.folder)
    return list(
        map(str, [setup.peakfuzz, "fuzz", "--engine", "random", "--json", "--seed", 1, "--out", out, *torch, *flags])
    )


def fuzz(setup: Setup, target: str, *flags: object, python: object = None) -> Json:
    summary: Json = run_json(*fuzz_command(setup, target, *flags, python=python), exit_codes=(0, 1))
    return summary


def sampled_python(setup: Setup, report: Path) -> Path:
    """Stands in for the interpreter, which peakfuzz calls as `python -B worker.py ...`."""
    command = shlex.join([setup.python, "-B", str(HERE / "sampled_worker.py"), str(report)])
    script = setup.folder / "python"
    script.write_text(f'#!/bin/sh\nshift\nexec {command} "$@"\n')
    script.chmod(0o755)
    return script


def rates(setup: Setup) -> list[TargetResult]:
    # The methods are named, since PyTorch has further methods that the native target lacks.
    flags = [*(f"--method={name}" for name in ("estimate", *METHODS)), "--nodes", "2..16", "--jobs", 1, "--runs"]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    cases = fuzz(setup, "native", *flags, 100_000)["cases"]
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    ours = cases / (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)

    path = setup.folder / "report.json"
    cases = fuzz(setup, "torch", *flags, 1_500, python=sampled_python(setup, path))["cases"]
    report = json.loads(path.read_text())
    theirs = cases / sum(report["seconds"].values())
    print_table(
        ["Cases a CPU second: PyTorch", "Native", "Ratio"], [[figure(theirs), figure(ours), times(ours / theirs)]]
    )

    shares = {owner: count / sum(report["samples"].values()) for owner, count in report["samples"].items()}
    owners = {
        "passes": "`memory.py` and `comms.py`",
        "other_torch": "Other PyTorch code",
        "peakfuzz": "The worker's own",
    }
    header = [*owners.values(), "The binary, on top of the worker"]
    row = [*(shares.get(owner, 0) for owner in owners), report["seconds"]["harness"] / report["seconds"]["worker"]]
    print_table(header, [[f"{share:.0%}" for share in row]])
    inside = 1 - shares.get("peakfuzz", 0)
    return [
        at_least("A native campaign of 2 to 16 nodes, against PyTorch's", 100, ours / theirs),
        TargetResult("The worker's time inside PyTorch's own functions", "over 50%", f"{inside:.0%}", inside > 0.5),
    ]


def cases_a_second(setup: Setup, target: str, jobs: int, seconds: int) -> float:
    summary = fuzz(setup, target, "--jobs", jobs, "--time", f"{seconds}s")
    return float(summary["cases"] / summary["seconds"])


def two_jobs(setup: Setup) -> list[TargetResult]:
    """Goes by the wall clock, which varies even on an idle machine, so the middle one of three pairs counts."""
    rows, results = [], []
    for target, seconds in zip(TARGETS, (4, 12), strict=True):
        pairs = [[cases_a_second(setup, target, jobs, seconds) for jobs in (1, 2)] for _ in range(3)]
        pairs.sort(key=lambda pair: pair[1] / pair[0])
        one, two = pairs[1]
        ratios = [times(more / fewer) for fewer, more in pairs]
        rows.append([target, figure(one), figure(two), ratios[1], f"{ratios[0]}, {ratios[2]}"])
        results.append(at_least(f"2 jobs against 1, on {target}", 1.8, two / one))
    print_table(["Cases a second", "1 job", "2 jobs", "Ratio", "The other pairs"], rows)
    return results


def resident_mib(pid: int) -> float:
    """The resident memory of the process and its descendants."""
    total = 0.0
    with contextlib.suppress(OSError):  # The process may have just ended.
        total += int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * resource.getpagesize() / 2**20
        for task in Path(f"/proc/{pid}/task").iterdir():
            total += sum(resident_mib(int(child)) for child in (task / "children").read_text().split())
    return total


def watch_memory(command: list[str], minutes: float) -> tuple[Json, list[list[float]]]:
    """The summary, and the samples of MiB in each of the equal parts of that time."""
    parts: list[list[float]] = [[] for _ in range(MEMORY_PARTS)]
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.monotonic()
        with subprocess.Popen(command, stdout=output, stderr=errors) as process:
            while process.poll() is None:
                part = int((time.monotonic() - start) / (minutes * 60) * MEMORY_PARTS)
                if part < MEMORY_PARTS:
                    parts[part].append(resident_mib(process.pid))
                time.sleep(minutes / 10)
        output.seek(0)
        errors.seek(0)
        if process.returncode not in (0, 1):
            give_up(f"{shlex.join(command)} exited with {process.returncode}:\n{errors.read()[-2000:]}")
        return json.load(output), parts


def memory(setup: Setup) -> list[TargetResult]:
    # A worker that a busy machine made time out would start afresh, and so hide its growth.
    flags = ["--jobs", 1, "--time", f"{setup.minutes * 60}s"]
    flags_of = {target: flags + ([] if target == "native" else ["--timeout", "20m"]) for target in TARGETS}
    rows, results = [], []
    with ThreadPoolExecutor() as pool:
        runs = [
            pool.submit(watch_memory, fuzz_command(setup, target, *flags_of[target]), setup.minutes)
            for target in TARGETS
        ]
    for target, run in zip(TARGETS, runs, strict=True):
        summary, parts = run.result()
        # A probe on a long chain holds hundreds of MiB for a second, so the most in one part is a matter of chance.
        levels = [statistics.median(samples) for samples in parts]
        rows.append([target, f"{summary['cases']:,}", *(f"{mib:.1f}" for mib in (*levels, max(map(max, parts))))])
        growth = levels[-1] / max(levels[: MEMORY_PARTS // 2]) - 1
        measure = f"Growth of memory in the second half, on {target}"
        results.append(TargetResult(measure, "under 2%", f"{growth:.1%}", growth < 0.02))
    ends = [f"To {setup.minutes * (part + 1) / MEMORY_PARTS:.3g} min" for part in range(MEMORY_PARTS)]
    print_table(["Median MiB", "Cases", *ends, "Most"], rows)
    return results
