"""Internal: whether a graph fails for the reason that the finding does. The checks in C++ decide, on stand-ins."""

from __future__ import annotations

import math

from peakfuzz._suite import Json
from peakfuzz.confirm._job import Job

# Features of the failing move. Faults with one symptom differ by them, so a graph may not gain any.
_STATE = {"first step moves with inputs live", "group has moved before", "last user changed earlier"}
# But a fault that is known by its state may gain these: a real wait only allocates by dragging its user along.
_SHAPE = {"group of several nodes", "last user changes"}


class Cause:
    def __init__(self, job: Job) -> None:
        self._job = job
        own = job.judge(job.cases["case.json"])
        self.still_fails = any(failure["same"] for failure in own)
        self._conditions = set(job.finding["conditions"])
        self._conditions.update(*(failure["conditions"] for failure in own if failure["same"]))
        self._telling = _STATE if _STATE & set(job.finding["conditions"]) else _STATE | _SHAPE
        self._last_failures: list[Json] = []

    def evidence_in(self, graph: Json) -> Json | None:
        self._last_failures = self._failures(graph)
        for failure in self._last_failures:
            gained = set(failure["conditions"]) - self._conditions
            if failure["same"] and not gained & self._telling and self._needs_none_of(gained, graph):
                return dict(failure["evidence"])
        return None

    def closeness(self) -> float | None:
        """How near the graph last judged came, or None if the pass did not go wrong under the finding's conditions.

        A budget only breaks once a misprediction hides enough of a new peak, so that share of the peak is the measure.
        """
        scores = []
        for failure in self._last_failures:
            conditions, evidence = set(failure["conditions"]), failure["evidence"]
            if (
                set(self._job.finding["conditions"]) <= conditions
                and not (conditions - self._conditions) & self._telling
            ):
                scores.append(-1.0)
                if self._job.finding["check"] == "budget" and evidence.get("predicted", math.inf) < evidence.get(
                    "expected", 0
                ):
                    peak = max(1, evidence["peak_before"])
                    scores.append((evidence["expected"] - max(peak, evidence["predicted"])) / peak)
        return max(scores, default=None)

    def _failures(self, graph: Json) -> list[Json]:
        try:
            return self._job.judge(graph)
        except ValueError:
            return []

    def _needs_none_of(self, gained: set[str], graph: Json) -> bool:
        """A program returns something and chains its collectives, and either has misled estimators by itself."""
        if self._job.finding["check"] != "estimate" or not gained & {"graph output", "after edge"}:
            return True
        if "graph output" in gained:
            graph = graph | {"outputs": []}
        if "after edge" in gained:
            graph = graph | {"nodes": [node | {"after": []} for node in graph["nodes"]]}
        return any(failure["same"] for failure in self._failures(graph))
