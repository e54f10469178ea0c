"""Internal: what a suite's `confirm` is given, and what it returns."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable

from peakfuzz._suite import Json, Unavailable
from peakfuzz.confirm import _script
from peakfuzz.confirm._runner import Outcome, Runner


@dataclasses.dataclass
class Verdict:
    confirmed: bool | None  # None if the case cannot be expressed.
    why: str
    script: str | None = None  # Becomes confirm.py.
    case: Json | None = None  # What the script was written from. Becomes confirm.json, which is tried first next time.


class Job:
    def __init__(self, request: Json, patches: list[str], ask: Callable[[Json], Json]) -> None:
        self.finding: Json = request["finding"]  # finding.json
        self.folder: str = request["folder"]
        # By file name, in the order to try them: confirm.json, case.json, realistic.json, original.json.
        self.cases: dict[str, Json] = request["cases"]
        self.patches = patches  # Their source texts.
        self._ask = ask
        self._runner = Runner(request["scratch"], request["seconds"])

    def script(self, title: str, body: str) -> str:
        """A standalone confirm.py, with the patches.

        `body` is Python source, imports included, that defines `check()`. That compiles the program, and returns
        `(shows, why)` or `(shows, why, facts)`: whether the fault shows, one sentence, and a dict for `Outcome.facts`.
        """
        return _script.standalone(title, body, self.patches)

    def run(self, script: str) -> Outcome:
        """Runs a script of `script()` in a process of its own, which has already imported torch."""
        return self._runner.run(script)

    def judge(self, case: Json) -> list[Json]:
        """The failures of the finding's method on any case of the suite, on the stand-ins.

        Each has `check`, `symptom`, `conditions`, `headline`, `evidence`, and `same`: whether the finding's cause
        covers it. Raises ValueError if the case is not valid.
        """
        reply = self._ask({"judge": case})
        if "invalid" in reply:
            raise ValueError(reply["invalid"])
        return list(reply["failures"])

    def say(self, progress: str) -> None:
        self._ask({"say": progress})

    def first_that_shows(self, scripts: Iterable[str]) -> Verdict:
        """True for the first script that shows its fault, and otherwise false, in the words of the first that ran."""
        clean: Verdict | None = None
        problem = "there is no program to run"
        for script in scripts:
            outcome = self.run(script)
            if outcome.shows:
                return Verdict(True, outcome.why, script)
            if outcome.shows is None:
                problem = outcome.why
            elif clean is None:
                clean = Verdict(False, outcome.why, script)
        if clean is None:
            raise Unavailable(f"no program for this finding could be run: {problem}")
        return clean
