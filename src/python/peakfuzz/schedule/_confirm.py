"""Internal: `peakfuzz confirm` for the `schedule` suite.

A fault is confirmed when two things hold of one compile. The pass goes wrong there, as confirm.py sees for itself. And
the graph that the pass was given fails the checks with the finding's cause, at that same move or edge.
"""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence

from torch._inductor import config

from peakfuzz._suite import Json, Unavailable
from peakfuzz.confirm._job import Confirmation, Job, Outcome
from peakfuzz.schedule._checks import EDGE_CHECKS
from peakfuzz.schedule._confirming import edits
from peakfuzz.schedule._confirming.cause import CauseMatcher
from peakfuzz.schedule._confirming.forecast import LoweringTraits, graph_of
from peakfuzz.schedule._confirming.obstacles import obstacle
from peakfuzz.schedule._confirming.program import Program, Step
from peakfuzz.schedule._confirming.ranks import merged, pair_of
from peakfuzz.schedule._confirming.reading import program_of
from peakfuzz.schedule._confirming.saved import confirm_with_saved
from peakfuzz.schedule._confirming.script import earlier_passes, script
from peakfuzz.schedule._confirming.search import Search
from peakfuzz.schedule._methods import BEST_OF

_MOST_PROGRAMS = 12
_MORE_FOR_A_WRONG_VALUE = 3


@dataclasses.dataclass
class _Attempt:
    """One program, compiled once."""

    program: Program
    off: Sequence[str]  # The earlier passes that were switched off.
    script: str
    outcome: Outcome
    evidence: Json | None = None  # Only if the finding's own fault shows.
    has_wrong_value: bool = False


def confirm(job: Job) -> Confirmation:
    return confirm_with_saved(job, _by_a_program)


def _by_a_program(job: Job) -> Confirmation:
    if why := obstacle(job.finding, job.cases):
        return Confirmation(None, why)
    cause = CauseMatcher(job)
    if job.finding["check"] == "crash" and cause.own_evidence and "exception" not in cause.own_evidence:
        return Confirmation(None, "The fault ends the process, which leaves no evidence of where it happened.")
    # These fields bend a program's sizes and steps, so they stay only if the minimized case could not lose them.
    needless = {"read_sizes", "collective"}.difference(*job.cases["case.json"]["nodes"])
    for node in (node for case in job.cases.values() for node in case["nodes"]):
        for field in needless:
            node.pop(field, None)
    if "read_sizes" in needless:
        # A program for which Inductor generates a kernel is then of no use, and would take ten times as long.
        config.cpp.cxx = ("no-compiler-is-needed",)
    return _Confirmer(job, cause).confirm()


class _Confirmer:
    def __init__(self, job: Job, cause: CauseMatcher) -> None:
        self._job, self._finding, self._cause = job, job.finding, cause

    def confirm(self) -> Confirmation:
        attempts = self._attempts()
        shown = next((attempt for attempt in attempts if attempt.evidence is not None), None)
        if shown is None:
            shown = self._closest()
        elif shown.evidence and shown.evidence.get("may_change_a_value") and not shown.has_wrong_value:
            more = itertools.islice(attempts, _MORE_FOR_A_WRONG_VALUE)
            shown = next((attempt for attempt in more if attempt.has_wrong_value), shown)
        return self._not_confirmed(shown) if shown.evidence is None else self._confirmed(self._plainest(shown))

    def _attempts(self) -> Iterator[_Attempt]:
        search = Search(self._finding, self._job.cases, self._cause, probe_lowering(self._job))
        for source, program, evidence in itertools.islice(search.promising(), _MOST_PROGRAMS):
            self._job.say(f"Compiling a {len(program.steps)}-step program from {source}")
            yield self._try(program, evidence, earlier_passes(self._finding))

    def _closest(self) -> _Attempt:
        """Compiles a program even though none looks promising, so that a "no" comes from a compile too."""
        name = "confirm.json" if "confirm.json" in self._job.cases else "case.json"
        program = program_of(pair_of(self._job.cases[name], [0, 1]))
        self._job.say(f"Compiling a {len(program.steps)}-step program from {name}")
        evidence = _relabelled(self._cause.own_evidence or self._finding.get("evidence") or {}, program)
        return self._try(program, evidence, earlier_passes(self._finding))

    def _plainest(self, shown: _Attempt) -> _Attempt:
        """The same result with as few of Inductor's defaults changed as will do."""
        choices: list[tuple[Program, Sequence[str]]] = [(shown.program, [])]
        if shown.has_wrong_value:
            choices.append((edits.pinned(shown.program), []))
        choices += [(shown.program, shown.off[:1])] * (len(shown.off) > 1)
        for program, off in choices:
            attempt = self._try(program, shown.evidence or {}, off)
            if attempt.evidence is not None and attempt.has_wrong_value >= shown.has_wrong_value:
                return attempt
        return shown

    def _try(self, program: Program, evidence: Json, off: Sequence[str]) -> _Attempt:
        """Compiles with the evidence that is expected, and once more if the real graph gives other evidence."""
        text = script(self._finding, program, evidence, off, self._job.patches)
        for _ in range(2):
            attempt = _Attempt(program, off, text, self._job.run(text))
            if (real := self._real_evidence(program, attempt.outcome.facts.get("graphs", []))) is None:
                break
            text = script(self._finding, program, real, off, self._job.patches)
            if text == attempt.script:
                attempt.evidence = real if attempt.outcome.shows else None
                attempt.has_wrong_value = self._finding["check"] in EDGE_CHECKS and attempt.outcome.facts["does_harm"]
                break
        return attempt

    def _real_evidence(self, program: Program, graphs: list[Json]) -> Json | None:
        """What the checks find in the graph that the pass was given, if it has the finding's cause."""
        graph = merged(*graphs) if len(graphs) == 2 else next(iter(graphs), None)
        if graph is None or any(
            n["name"].startswith("kernel#") and n["name"] not in program.labels() for n in graph["nodes"]
        ):
            return None
        effects = dict(zip(program.labels(), (step.effect for step in program.steps), strict=True))
        for node in graph["nodes"]:
            node |= {"effect": effects[node["name"]]} if effects.get(node["name"]) else {}
        return self._cause.evidence_in(graph | {"settings": program.settings})

    def _confirmed(self, attempt: _Attempt) -> Confirmation:
        why = attempt.outcome.why
        if attempt.off:
            why += f" To keep the program's order, the compile has {' and '.join(attempt.off)} off."
        own = self._finding.get("settings") or {}
        if other := [f"{name}={value}" for name, value in attempt.program.settings.items() if own.get(name) != value]:
            why += f" Unlike the finding's case, the program sets {', '.join(other)}."
        return Confirmation(True, why, attempt.script, graph_of(attempt.program))

    def _not_confirmed(self, attempt: _Attempt) -> Confirmation:
        if attempt.outcome.shows is None:
            raise Unavailable(f"the program for this finding could not be run: {attempt.outcome.why}")
        context = "No program near the finding's cases shows the fault either, though the stand-ins do."
        if self._cause.own_evidence is None:
            context = "The finding's case no longer fails on the stand-ins either."
        if attempt.outcome.shows:
            why = f"A real compile has the symptom, but not for the finding's cause alone. {context}"
            return Confirmation(False, why)
        return Confirmation(False, f"{attempt.outcome.why} {context}", attempt.script, graph_of(attempt.program))


def _relabelled(evidence: Json, program: Program) -> Json:
    """The finding's evidence, with the labels of the steps that stand for its nodes."""
    label = dict(zip((step.origin for step in program.steps), program.labels(), strict=True))
    single = {key: label.get(evidence[key]) for key in ("earlier", "later", "candidate") if key in evidence}
    lists = {
        key: list(map(label.get, evidence[key])) for key in ("group", "order", "expected_order") if key in evidence
    }
    return evidence | single | lists


def probe_lowering(job: Job) -> LoweringTraits:
    """Compiles a write after a read in a backward graph, without the patches, to see how this PyTorch lowers it."""
    steps = [Step("op0", reads=["in0"], makes=["buf0"]), Step("op1", reads=["buf0"], makes=["buf1"])]
    steps.append(Step("op2", writes=["buf0"]))
    program = Program(steps, {"in0": 1, "buf0": 1, "buf1": 1}, ["in0"], {"in0"}, {"buf0", "buf1"}, {})
    outcome = job.run(script({"method": BEST_OF, "check": "permutation"}, program, {}, ["reorder_for_locality"], []))
    if outcome.shows is None:
        raise Unavailable(f"this PyTorch cannot compile a program of three custom operations: {outcome.why}")
    nodes, inputs = (outcome.facts["graphs"][0][key] for key in ("nodes", "inputs"))
    return LoweringTraits(len(nodes) > len(steps), bool(nodes[-1]["after"]), all(spec["freeable"] for spec in inputs))
