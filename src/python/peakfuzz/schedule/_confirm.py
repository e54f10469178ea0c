"""Internal: `peakfuzz confirm` for the `schedule` suite.

A fault is confirmed when two things hold of one compile. The pass goes wrong there, as confirm.py sees for itself. And
the graph that the pass was given fails the checks with the finding's cause, at that same move or edge.
"""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Iterator, Sequence

from torch._inductor import config

from peakfuzz._suite import Json, Unavailable
from peakfuzz.confirm._job import Job, Verdict
from peakfuzz.confirm._runner import Outcome
from peakfuzz.confirm._script import standalone
from peakfuzz.schedule._confirming import edits
from peakfuzz.schedule._confirming.cause import Cause
from peakfuzz.schedule._confirming.forecast import Habits, graph_of
from peakfuzz.schedule._confirming.obstacles import obstacle
from peakfuzz.schedule._confirming.program import Program, Step
from peakfuzz.schedule._confirming.ranks import merged, pair_of
from peakfuzz.schedule._confirming.reading import program_of
from peakfuzz.schedule._confirming.saved import confirm_with_saved
from peakfuzz.schedule._confirming.script import EARLIER_PASSES, Script
from peakfuzz.schedule._confirming.search import Search

_MOST_PROGRAMS = 12
_MORE_FOR_A_WRONG_VALUE = 3
# Communication that is out of order changes no value on the fake group.
_MAY_CHANGE_A_VALUE = ("a value guard is broken", "a value guard is broken: random draws change order")


@dataclasses.dataclass
class _Trial:
    """One program, compiled once."""

    program: Program
    script: Script
    outcome: Outcome
    evidence: Json | None = None  # Only if the finding's own fault shows.

    @property
    def has_wrong_value(self) -> bool:
        return self.evidence is not None and "wrong_value" in self.outcome.facts


def confirm(job: Job) -> Verdict:
    return confirm_with_saved(job, _by_a_program)


def _by_a_program(job: Job) -> Verdict:
    if why := obstacle(job.finding, job.cases):
        return Verdict(None, why)
    # A program for which Inductor generates a kernel is of no use, and would take ten times as long.
    config.cpp.cxx = ("no-compiler-is-needed",)
    return _Confirmation(job).verdict()


class _Confirmation:
    def __init__(self, job: Job) -> None:
        self._job, self._finding = job, job.finding
        self._cause = Cause(job)
        self._habits = learn_habits(job)

    def verdict(self) -> Verdict:
        trials = self._trials()
        shown = next((trial for trial in trials if trial.evidence is not None), None)
        if shown is None:
            shown = self._closest()
        elif self._finding["symptom"] in _MAY_CHANGE_A_VALUE and not shown.has_wrong_value:
            more = itertools.islice(trials, _MORE_FOR_A_WRONG_VALUE)
            shown = next((trial for trial in more if trial.has_wrong_value), shown)
        return self._not_confirmed(shown) if shown.evidence is None else self._confirmed(self._plainest(shown))

    def _trials(self) -> Iterator[_Trial]:
        search = Search(self._finding, self._job.cases, self._cause, self._habits)
        for source, program, evidence in itertools.islice(search.promising(), _MOST_PROGRAMS):
            self._job.say(f"Compiling a {len(program.steps)}-step program from {source}")
            yield self._try(program, evidence, EARLIER_PASSES)

    def _closest(self) -> _Trial:
        """Compiles a program even though none looks promising, so that a "no" comes from a compile too."""
        name = "confirm.json" if "confirm.json" in self._job.cases else "case.json"
        program = program_of(pair_of(self._job.cases[name], [0, 1]))
        self._job.say(f"Compiling a {len(program.steps)}-step program from {name}")
        return self._try(program, _relabelled(self._finding.get("evidence") or {}, program), EARLIER_PASSES)

    def _plainest(self, shown: _Trial) -> _Trial:
        """The same result with as few of Inductor's defaults changed as will do."""
        attempts: list[tuple[Program, Sequence[str]]] = [(shown.program, [])]
        if shown.has_wrong_value:
            attempts.append((edits.pinned(shown.program), []))
        attempts += [(shown.program, shown.script.off[:1])] * (len(shown.script.off) > 1)
        for program, off in attempts:
            trial = self._try(program, shown.evidence or {}, off)
            if trial.evidence is not None and trial.has_wrong_value >= shown.has_wrong_value:
                return trial
        return shown

    def _try(self, program: Program, evidence: Json, off: Sequence[str]) -> _Trial:
        """Compiles with the evidence that is expected, and once more if the real graph gives other evidence."""
        for _ in range(2):
            script = Script(self._finding, program, evidence, off)
            trial = _Trial(program, script, self._job.run(self._text(script)))
            graph = trial.outcome.facts.get("graph")
            if "other_graph" in trial.outcome.facts:
                graph = merged(trial.outcome.facts["graph"], trial.outcome.facts["other_graph"])
            if graph is None or any(node["name"].startswith("kernel#") for node in graph["nodes"]):
                break
            effects = dict(zip(program.labels(), (step.effect for step in program.steps), strict=True))
            for node in graph["nodes"]:
                node |= {"effect": effects[node["name"]]} if effects.get(node["name"]) else {}
            if (real := self._cause.evidence_in(graph | {"settings": program.settings})) is None:
                break
            if Script(self._finding, program, real, off).text() == script.text():
                trial.evidence = real if trial.outcome.shows else None
                break
            evidence = real
        return trial

    def _confirmed(self, trial: _Trial) -> Verdict:
        why = trial.outcome.why
        if trial.script.off:
            why += f" To keep the program's order, the compile has {' and '.join(trial.script.off)} off."
        own = self._finding.get("settings") or {}
        if other := [f"{name}={value}" for name, value in trial.program.settings.items() if own.get(name) != value]:
            why += f" Unlike the finding's case, the program sets {', '.join(other)}."
        return self._verdict(True, why, trial)

    def _not_confirmed(self, trial: _Trial) -> Verdict:
        if trial.outcome.shows is None:
            raise Unavailable(f"the program for this finding could not be run: {trial.outcome.why}")
        context = (
            "No program near the finding's cases shows the fault either, though the stand-ins do."
            if self._cause.still_fails
            else "The finding's case no longer fails on the stand-ins either."
        )
        if trial.outcome.shows:
            return Verdict(False, f"A real compile has the symptom, but not for the finding's cause alone. {context}")
        return self._verdict(False, f"{trial.outcome.why} {context}", trial)

    def _verdict(self, confirmed: bool, why: str, trial: _Trial) -> Verdict:
        return Verdict(confirmed, why, self._text(trial.script), graph_of(trial.program))

    def _text(self, script: Script) -> str:
        what = f"{self._finding['check']} in {self._finding['method']}"
        return self._job.script(f"Looks in a real compile for a fault that peakfuzz found: {what}.", script.text())


def _relabelled(evidence: Json, program: Program) -> Json:
    """The finding's evidence, with the labels of the steps that stand for its nodes."""
    label = dict(zip((step.origin for step in program.steps), program.labels(), strict=True))
    single = {key: label.get(evidence[key]) for key in ("earlier", "later", "candidate") if key in evidence}
    lists = {
        key: list(map(label.get, evidence[key])) for key in ("group", "order", "expected_order") if key in evidence
    }
    return evidence | single | lists


def learn_habits(job: Job) -> Habits:
    """Compiles a write after a read in a backward graph, without the patches, to see how this PyTorch lowers it."""
    steps = [Step("op0", reads=["in0"], makes=["buf0"]), Step("op1", reads=["buf0"], makes=["buf1"])]
    steps.append(Step("op2", writes=["buf0"]))
    program = Program(steps, {"in0": 1, "buf0": 1, "buf1": 1}, ["in0"], {"in0"}, {"buf0", "buf1"}, {})
    script = Script({"method": "reorder_for_peak_memory", "check": "permutation"}, program, {}, EARLIER_PASSES)
    outcome = job.run(standalone("A probe.", script.text(), []))
    if outcome.shows is None:
        raise Unavailable(f"this PyTorch cannot compile a program of three custom operations: {outcome.why}")
    nodes, inputs = outcome.facts["graph"]["nodes"], outcome.facts["graph"]["inputs"]
    return Habits(len(nodes) > len(steps), bool(nodes[-1]["after"]), all(spec["freeable"] for spec in inputs))
