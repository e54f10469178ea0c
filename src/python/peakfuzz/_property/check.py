"""Internal: `peakfuzz.check`."""

import json
import os
import re
import subprocess
import warnings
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
    hook: str | None = None,
    examples: Sequence[tuple[Callable[..., Any], Sequence[Any]]] | None = None,
    invariant: Sequence[str] = ("repeat",),
    runs: int | None = None,
    time: float | str | None = None,
    seed: int | None = 0,
    cases: Sequence[StrPath | Mapping[str, Any]] | None = None,
    known: StrPath | None = None,
    out: StrPath | None = None,
    flags: Sequence[StrPath] = (),
) -> Json:
    """Fuzzes a pass. Returns the run's summary, or raises `CheckFailed` with the minimized graph.

    A pass that never changes anything was not tested, so that raises `CouldNotRun`.

    Args:
      function: A pass on an FX graph or on Inductor's scheduler nodes, or a function from a graph to an order.
      budget: The share by which it may raise the peak. None promises nothing.
      takes: "fx", "nodes" or "graph". By default, a trial call tells.
      hook: The entry of Inductor's config to install it in. It is then tested in real compiles, like an FX pass.
      examples: Pairs of a function and its arguments, on which the pass does something. The search varies them.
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
    subject = FunctionUnderTest(function, takes, hook, budget, invariant)
    if examples is not None and (subject.hook is None or not examples):
        raise ValueError('examples must list one or more programs, and needs takes="fx" or a hook')
    with awaitable_children(), scratch_folder() as folder:
        search = ["fuzz", *_steering(subject, examples, folder / "examples", seed)]
        given: Json = {"--known": known, "--out": folder / "out" if out is None else out, "--jobs": 1}
        if cases is None:
            runs = _DEFAULT_RUNS if runs is None and time is None else runs
            given |= {"--runs": runs, "--time": time, "--seed": seed}
        extra = list(map(str, flags))
        chosen = {word.partition("=")[0] for word in extra}
        command = [word for word in search if word.partition("=")[0] not in chosen]
        command += [] if "--write-known" in chosen else ["--fail-fast"]
        if cases is not None:
            command = ["check", *_case_files(subject, cases, folder)]
        command += [f"{flag}={value}" for flag, value in given.items() if value is not None and flag not in chosen]
        summary = _run(subject, [*command, *extra], folder)
        findings = [_with_files(entry) for entry in summary["findings"] if not entry["known"]]
        if findings:
            raise CheckFailed("\n\n".join(_message(finding, kept=out is not None) for finding in findings), findings)
        if cases is not None and not subject.has_changed_something:
            # A mended pass may rightly leave its old case alone, so long as it still does something elsewhere.
            limits = [f"--runs={_DEFAULT_RUNS}", "--seed=0", "--jobs=1", f"--out={folder / 'search'}"]
            _run(subject, [*search, *limits], folder, until=lambda: subject.has_changed_something)
    if not subject.has_changed_something:
        raise CouldNotRun(_why_idle(subject))
    for gap in summary.get("not_tested", ()):
        if gap["what"] == "some cases":
            warnings.warn(f"Some cases were not tested: {gap['why']}.", stacklevel=2)
    return summary


def _steering(subject: FunctionUnderTest, examples: Any, folder: Path, seed: int | None) -> list[str]:
    """The flags that lead a search to programs on which the pass does something."""
    if subject.hook is None:
        return []
    flags = ["--suite=compile", f"--favor={','.join(subject.words()) or 'none'}"]
    if examples is not None:
        from peakfuzz._property.examples import write_examples

        write_examples(examples, folder, seed or 0)
        for file in filter(Path.is_file, folder.rglob("*")):
            _trust(subject, json.loads(file.read_bytes()))
        flags.append(f"--examples={folder}")
    return flags


def _trust(subject: FunctionUnderTest, function: Mapping[str, Any]) -> None:
    """A function from the test's own code may call any operation."""
    subject.trusted_calls.update(node["target"] for node in function.get("nodes", ()) if "target" in node)


def _why_idle(subject: FunctionUnderTest) -> str:
    advice = {
        "graph": "It returned each graph's nodes in the order in which it got them.",
        "nodes": "If it looks for particular operations, which stand-in nodes lack, test it in real compiles with "
        'hook="_post_fusion_custom_pass" or hook="reorder_for_compute_comm_overlap_passes".',
    }
    examples = "Give examples=[(function, arguments)] with a program on which it does something, or more runs."
    why = examples if subject.hook else advice[str(subject.takes)]
    return f"{subject.name} never changed anything, so nothing was tested. {why}"


def _case_files(subject: FunctionUnderTest, cases: Sequence[StrPath | Mapping[str, Any]], folder: Path) -> list[str]:
    if isinstance(cases, (str, os.PathLike, Mapping)) or not cases:
        raise ValueError("cases must be a list of one or more graphs or paths")
    files = []
    for number, case in enumerate(cases):
        if isinstance(case, Mapping):
            file = folder / f"cases[{number}]"
            kind = "peakfuzz.function" if subject.hook else "peakfuzz.graph"
            file.write_text(json.dumps({"format": kind, "version": 1, **case}))
            files.append(str(file))
            _trust(subject, case)
        else:
            files.append(os.path.abspath(case))
    return files


def _run(
    subject: FunctionUnderTest, arguments: list[str], folder: Path, until: Callable[[], bool] = lambda: False
) -> Json:
    """Ends the binary early once `until` holds, and then gives no summary."""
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
            server.serve_while(binary, until)
        finally:
            binary.kill()
            binary.wait()
    if until():
        return {}
    if binary.returncode in (0, 1):
        summary: Json = json.loads((folder / "stdout").read_bytes())
        return summary
    log = (folder / "stderr").read_text(errors="replace")
    message = re.split(r"^peakfuzz: ", log, maxsplit=1, flags=re.MULTILINE)[-1].strip()
    if binary.returncode == _BAD_INPUT:
        raise ValueError(message)
    if "never changed a graph, so" in message:
        raise CouldNotRun(_why_idle(subject))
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
