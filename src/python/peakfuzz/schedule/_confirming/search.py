"""Internal: finds programs that should show the fault. A minimized case is rarely one that a program can state."""

import heapq
import random
from collections.abc import Iterator

from peakfuzz._suite import Json
from peakfuzz.schedule._confirming import edits
from peakfuzz.schedule._confirming.cause import CauseMatcher
from peakfuzz.schedule._confirming.forecast import LoweringTraits, graph_of
from peakfuzz.schedule._confirming.program import Program
from peakfuzz.schedule._confirming.ranks import pair_of
from peakfuzz.schedule._confirming.reading import StrayWait, program_of

_TRIES = 2000
_MOST_STEPS = 80  # Of a program that is edited or shrunk.


class Search:
    def __init__(self, finding: Json, cases: dict[str, Json], cause: CauseMatcher, traits: LoweringTraits) -> None:
        self._finding, self._cases, self._cause, self._traits = finding, cases, cause, traits
        self._seen: set[str] = set()
        self._parents: list[Program] = []
        # There is no search for a hang, since each try would wait for the whole timeout.
        self._affordable = finding["check"] != "timeout"

    def direct(self) -> Iterator[tuple[str, Program]]:
        """The programs that stand for the finding's files, with the name of each one's file."""
        for name, case in self._cases.items():
            own = self._cause.evidence_in(case) if self._finding["check"] in ("ordering", "rank-divergence") else None
            pair = pair_of(case, (own or {}).get("ranks", [0, 1])[:2])
            programs = [program_of(pair, way) for way in StrayWait]
            if "freeable input" not in self._finding["conditions"] and name != "confirm.json":
                programs = [*map(edits.as_inference, programs), *programs]
            if self._finding["check"] == "ordering" and own:
                visible = [edits.with_visible_values(each, own["earlier"], own["later"]) for each in programs]
                programs = programs + visible if name == "confirm.json" else visible + programs
            if "graph output" not in self._finding["conditions"]:
                programs += [edits.without_results(each) for each in programs]
            if self._traits.wraps_results:
                programs += [edits.with_gemms(each) for each in programs]
            for program in programs:
                if program.steps and self._is_new(program):
                    yield name, program

    def promising(self) -> Iterator[tuple[str, Program, Json]]:
        """Programs whose forecast graphs show the fault, each with where it came from and the evidence to expect."""
        for name, program in self.direct():
            editable = self._affordable and len(program.steps) <= _MOST_STEPS
            self._parents += [program] * editable * (1 if name == "original.json" else 3)
            if (evidence := self._evidence(program)) is not None:
                shrink = editable and name == "original.json"
                yield name, *(self._shrunk(program, evidence) if shrink else (program, evidence))
        rng = random.Random(0)
        closest: list[tuple[float, int, Program]] = []  # Of two that are as close, the later one comes first.
        for attempt in range(_TRIES if self._parents and self._cause.own_evidence is not None else 0):
            parent = rng.choice(closest)[2] if closest and rng.random() < 0.7 else rng.choice(self._parents)
            program = edits.mutated(parent, rng)
            if not program.steps or not self._is_new(program):
                continue
            if (evidence := self._evidence(program)) is not None:
                yield "a search near its cases", *self._shrunk(program, evidence)
            elif (closeness := self._cause.closeness()) is not None and len(program.steps) <= _MOST_STEPS // 4:
                closest = heapq.nlargest(8, [*closest, (closeness - len(program.steps) / 200, attempt, program)])

    def _is_new(self, program: Program) -> bool:
        key = repr(graph_of(program, self._traits))
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new

    def _evidence(self, program: Program) -> Json | None:
        return self._cause.evidence_in(graph_of(program, self._traits))

    def _shrunk(self, program: Program, evidence: Json) -> tuple[Program, Json]:
        settings = self._finding.get("settings") or {}
        while True:
            tried = ((candidate, self._evidence(candidate)) for candidate in edits.smaller(program, settings))
            found = next(((candidate, shown) for candidate, shown in tried if shown is not None), None)
            if found is None:
                return program, evidence
            program, evidence = found
