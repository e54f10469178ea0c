"""Internal: what a suite's `confirm` is given, and what it returns."""

import dataclasses
import itertools
import json
import multiprocessing
import os
import runpy
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypedDict

from peakfuzz._scripts import Shown, exit_with, run_patch
from peakfuzz._suite import Json


class Untrusted(Exception):
    """Going on would run a pickle of somebody else's. The message is its path."""


@dataclasses.dataclass
class Confirmation:
    confirmed: bool | None  # None if the case cannot be expressed.
    why: str
    script: str | None = None  # Becomes confirm.py.
    case: Json | None = None  # What the script was written from. Becomes confirm.json, which is tried first next time.


@dataclasses.dataclass
class Outcome:
    """How one script ended."""

    shows: bool | None  # None if it could not run.
    why: str
    facts: Json = dataclasses.field(default_factory=dict)


class Failure(TypedDict):
    same: bool  # Whether the finding's cause covers it.
    conditions: list[str]
    evidence: Any  # Its type depends on the check.


class Job:
    def __init__(self, request: Json, patches: list[str], ask: Callable[[Json], Json]) -> None:
        self.finding: Json = request["finding"]  # finding.json
        # By file name, in the order to try them: confirm.json, case.json, realistic.json, original.json.
        self.cases: dict[str, Json] = request["cases"]
        self.patches = patches  # Their source texts.
        self.trust: bool = request["trust"]  # Whether the command line gave --trust.
        self._ask = ask
        self._seconds: float = request["seconds"]
        self._script, self._output, self._errors = (Path(request["scratch"], n) for n in ("confirm.py", "out", "err"))

    def judge(self, case: Json) -> list[Failure]:
        """The failures of the finding's method on a case, as the suite's checks see them. An invalid case has none."""
        return list(self._ask({"judge": case}).get("failures", []))

    def say(self, progress: str) -> None:
        self._ask({"say": progress})

    def run(self, script: str) -> Outcome:
        """Runs a confirm.py."""
        self._script.write_text(script, encoding="utf-8")
        return self._in_a_child(lambda: runpy.run_path(str(self._script), run_name="__main__"))

    def run_function(self, check: Callable[[], Shown]) -> Outcome:
        """Runs `check` after the patches, as a confirm.py would."""

        def patched() -> Shown:
            for number, source in enumerate(self.patches, 1):
                run_patch(f"patch_{number}", source)
            return check()

        return self._in_a_child(lambda: exit_with(patched))

    def _in_a_child(self, work: Callable[[], object]) -> Outcome:
        """The child is a fork, so that torch is imported once and no compile sees another."""

        def redirected() -> None:
            for number, path in ((1, self._output), (2, self._errors)):
                os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), number)
            sys.stdout, sys.stderr, sys.argv = sys.__stdout__, sys.__stderr__, [str(self._script), "--json"]
            work()

        child = multiprocessing.get_context("fork").Process(target=redirected)
        child.start()
        child.join(self._seconds)
        status = child.exitcode
        child.kill()
        child.join()
        errors = self._errors.read_text(errors="replace")
        sys.stderr.write(errors)
        if status is None:
            return Outcome(None, f"it was still running after {self._seconds:g} s")
        if status < 0:
            return Outcome(None, f"it was killed by signal {-status}")
        for line in reversed(self._output.read_text(errors="replace").splitlines()):
            if status in (0, 1) and line.startswith('{"shows": '):
                return Outcome(**json.loads(line))
        return Outcome(None, f"it exited with code {status}: {_last_error(errors)}")


def _last_error(errors: str) -> str:
    """The lines that name the last exception, without the advice that PyTorch adds after a blank one."""
    lines = errors.rpartition("Traceback (most recent call last):")[2].splitlines()
    named = itertools.dropwhile(lambda line: not line[:1].strip(), lines)
    return " ".join(itertools.takewhile(str.strip, named))[:500] or "it printed no error"
