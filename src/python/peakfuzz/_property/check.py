"""Internal: `peakfuzz.check`."""

import json
import os
import re
import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from peakfuzz._launcher import find_binary
from peakfuzz._property.forking import ForkServer, awaitable_children
from peakfuzz._property.scratch import scratch_folder
from peakfuzz._property.subject import FunctionUnderTest, Takes
from peakfuzz._suite import Json

StrPath = str | os.PathLike[str]

_DEFAULT_RUNS = 1000
_BAD_INPUT = 2


class CheckFailed(AssertionError):
    """`findings` has an entry of the summary for each cause, with its minimized `graph` and its `report`."""

    def __init__(self, message: str, findings: Sequence[Json] = ()) -> None:
        super().__init__(message)
        self.findings = list(findings)


class CouldNotRun(RuntimeError):
    """peakfuzz could not drive the function, which says nothing about whether it is right."""


CheckFailed.__module__ = CouldNotRun.__module__ = "peakfuzz"


def check(
    function: Callable[..., Any],
    *,
    budget: float | None = None,
    takes: Takes | None = None,
    invariant: Sequence[str] = ("repeat",),
    runs: int | None = None,
    time: float | str | None = None,
    seed: int | None = 0,
    cases: Sequence[StrPath | Mapping[str, Any]] | None = None,
    known: StrPath | None = None,
    out: StrPath | None = None,
    flags: Sequence[StrPath] = (),
) -> Json:
    """Fuzzes a reorder pass. Returns the run's summary, or raises `CheckFailed` with the minimized graph.

    Args:
      function: A pass on Inductor's scheduler nodes, or a function from a graph to an order.
      budget: The share by which it may raise the peak. None promises nothing.
      takes: "graph" or "nodes". By default, a trial call tells.
      invariant: Which of "repeat", "rename" and "scale" never change its order.
      runs: How many cases to try. 1,000 unless `time` is given.
      time: How long to try, in seconds or as "5m".
      seed: None draws a fresh one.
      cases: Graphs, their files or findings, to try in place of generated ones.
      known: A known file, whose causes don't fail.
      out: A folder that keeps the findings.
      flags: More flags for `peakfuzz fuzz`, or for `peakfuzz check` if there are `cases`.
    """
    __tracebackhide__ = True
    subject = FunctionUnderTest(function, takes, budget, invariant)
    with awaitable_children(), scratch_folder() as folder:
        given: Json = {"--known": known, "--out": folder / "out" if out is None else out, "--jobs": 1}
        if cases is None:
            runs = _DEFAULT_RUNS if runs is None and time is None else runs
            given |= {"--runs": runs, "--time": time, "--seed": seed}
        extra = list(map(str, flags))
        chosen = {word.partition("=")[0] for word in extra}
        command = ["fuzz", "--fail-fast"] if cases is None else ["check", *_case_files(cases, folder)]
        if "--write-known" in chosen and cases is None:
            command.remove("--fail-fast")
        command += [f"{flag}={value}" for flag, value in given.items() if value is not None and flag not in chosen]
        summary = _run(subject, [*command, *extra], folder)
        findings = [_with_files(entry) for entry in summary["findings"] if not entry["known"]]
    if findings:
        raise CheckFailed("\n\n".join(_message(finding, kept=out is not None) for finding in findings), findings)
    return summary


def _case_files(cases: Sequence[StrPath | Mapping[str, Any]], folder: Path) -> list[str]:
    if isinstance(cases, (str, os.PathLike, Mapping)) or not cases:
        raise ValueError("cases must be a list of one or more graphs or paths")
    files = []
    for number, case in enumerate(cases):
        if isinstance(case, Mapping):
            file = folder / f"cases[{number}]"
            file.write_text(json.dumps({"format": "peakfuzz.graph", "version": 1, **case}))
            files.append(str(file))
        else:
            files.append(os.path.abspath(case))
    return files


def _run(subject: FunctionUnderTest, arguments: list[str], folder: Path) -> Json:
    __tracebackhide__ = True
    with (
        ForkServer(str(folder), subject.serve) as server,
        open(folder / "stdout", "wb") as stdout,
        open(folder / "stderr", "wb") as stderr,
    ):
        try:
            command = [find_binary(), *arguments, "--json", "--target", server.target]
            binary = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr)
        except OSError as error:
            raise CouldNotRun(str(error)) from error
        try:
            server.serve_while(binary)
        finally:
            binary.kill()
            binary.wait()
    if binary.returncode in (0, 1):
        summary: Json = json.loads((folder / "stdout").read_bytes())
        return summary
    log = (folder / "stderr").read_text(errors="replace")
    message = re.split(r"^peakfuzz: ", log, maxsplit=1, flags=re.MULTILINE)[-1].strip()
    if binary.returncode == _BAD_INPUT:
        raise ValueError(message)
    raise CouldNotRun(message or f"peakfuzz ended with {binary.returncode}")


def _with_files(entry: Json) -> Json:
    folder = Path(entry["path"])
    report = (folder / "report.txt").read_text(encoding="utf-8", errors="replace")
    # `peakfuzz replay` can't reach a function that lives in this process.
    report = re.sub(r"^Replay: .*\n", "", report, count=1, flags=re.MULTILINE)
    return entry | {"graph": json.loads((folder / "case.json").read_bytes()), "report": report}


def _message(finding: Json, kept: bool) -> str:
    again = "The minimized graph, which peakfuzz.check(function, cases=[GRAPH]) tries again:"
    where = f"\n\nThe finding is in {finding['path']}" if kept else ""
    return f"{finding['report'].rstrip()}\n\n{again}\n\nGRAPH = {finding['graph']!r}{where}"
