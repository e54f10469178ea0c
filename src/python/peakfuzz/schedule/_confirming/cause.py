"""Internal: whether a graph fails for the reason that the finding does. The checks in C++ decide, on stand-ins."""

from peakfuzz._suite import Json
from peakfuzz.confirm._job import Failure, Job

# These conditions describe the state in which a move goes wrong. Faults with one symptom differ by them, so a graph
# that has one which the finding lacks shows another fault.
_STATE = {"first step moves with inputs live", "group has moved before", "last user changed earlier"}
# These describe the move's shape, and tell faults apart only if the finding has no condition on the state. In a real
# program a wait allocates nothing and moves together with its user, which often adds them.
_SHAPE = {"group of several nodes", "last user changes"}


class CauseMatcher:
    def __init__(self, job: Job) -> None:
        self._job = job
        own = [failure for failure in job.judge(job.cases["case.json"]) if failure["same"]]
        # That of the finding's own case, judged again. None if the case no longer fails.
        self.own_evidence: Json | None = own[0]["evidence"] if own else None
        self._required = set(job.finding["conditions"])
        self._conditions = self._required.union(*(failure["conditions"] for failure in own))
        self._distinctive = _STATE if _STATE & self._required else _STATE | _SHAPE
        self._last_failures: list[Failure] = []

    def evidence_in(self, graph: Json) -> Json | None:
        self._last_failures = self._job.judge(graph)
        for failure in self._last_failures:
            gained = set(failure["conditions"]) - self._conditions
            if failure["same"] and not gained & self._distinctive and self._needs_none_of(gained, graph):
                return dict(failure["evidence"])
        return None

    def closeness(self) -> float | None:
        """How near the graph last judged came to the fault, or None if nothing failed under the finding's conditions.

        A budget breaks only once a misprediction hides a large enough rise of the peak, so that rise is the score.
        """
        scores = []
        for failure in self._last_failures:
            conditions, evidence = set(failure["conditions"]), failure["evidence"]
            if self._required <= conditions and not (conditions - self._conditions) & self._distinctive:
                scores.append(-1.0)
                too_low = "predicted" in evidence and evidence["predicted"] < evidence["expected"]
                if self._job.finding["check"] == "budget" and too_low:
                    peak = max(1, evidence["peak_before"])
                    scores.append((evidence["expected"] - max(peak, evidence["predicted"])) / peak)
        return max(scores, default=None)

    def _needs_none_of(self, gained: set[str], graph: Json) -> bool:
        """Every program has outputs and `after` edges. Each is a known cause of wrong estimates, so we try without."""
        if self._job.finding["check"] != "estimate" or not gained & {"graph output", "after edge"}:
            return True
        if "graph output" in gained:
            graph = graph | {"outputs": []}
        if "after edge" in gained:
            graph = graph | {"nodes": [node | {"after": []} for node in graph["nodes"]]}
        return any(failure["same"] for failure in self._job.judge(graph))
