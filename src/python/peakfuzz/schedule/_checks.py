"""Internal: the `schedule` suite's checks, as repro.py and confirm.py quote them. The worker itself judges nothing.

Each `find_*` takes the runs of some passes and a failure's evidence, and returns a sentence that states the fault, or
None. A check that compares ranks, variants or sizes of a graph gets the last run on each.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypedDict

from peakfuzz._suite import Json
from peakfuzz.confirm._compiling import CrashEvidence, is_same_crash
from peakfuzz.schedule._runs import PassRun, Timeline

# The fields of each check's evidence that a script needs. The checks in C++ give more.


class NoEvidence(TypedDict):
    pass


class EdgeEvidence(TypedDict):
    earlier: str
    later: str


class MoveEvidence(TypedDict, total=False):
    """The move in which `group` passes `candidate`. Without them, any move counts."""

    candidate: str | None
    group: list[str]


class BudgetEvidence(TypedDict):
    budget: float  # The share by which the peak may rise.


class EstimateEvidence(TypedDict):
    estimator: str


class ParityEvidence(TypedDict):
    expected_order: list[str]


class RankEvidence(TypedDict):
    type: str  # "order" within one process group, and "deadlock" or "crossed" across groups.


class CostEvidence(TypedDict):
    steep: float  # The power of the graph's size from which growth counts as too fast.


def peak_of(timeline: Timeline) -> int:
    return max((high for high, _ in timeline), default=0)


def find_lost_node(runs: list[PassRun], _evidence: NoEvidence) -> str | None:
    for run in runs:
        if "order" in run and sorted(run["order"]) != sorted(run["start"]):
            return f"{run['name']} is given {run['start']}, and returns {run['order']}."
    return None


def find_broken_edge(runs: list[PassRun], evidence: EdgeEvidence) -> str | None:
    earlier, later = evidence["earlier"], evidence["later"]
    for run in runs:
        for order in [*(order for order, _, _ in run.get("states", [])), run.get("order", [])]:
            if {earlier, later} <= set(order) and run["start"].index(earlier) < run["start"].index(later):
                if order.index(later) < order.index(earlier):
                    return f"{run['name']} runs {later} before {earlier}, which it must follow."
                if any({earlier, later} <= set(order[first : last + 1]) for first, last in run.get("fused", [])):
                    return f"{run['name']} fuses {later} with {earlier}, which it must follow."
    return None


def find_drift(runs: list[PassRun], evidence: MoveEvidence) -> str | None:
    """Later figures build on a wrong one, so only the first drift of a run counts."""
    for run in runs:
        moved: MoveEvidence = {}
        for order, tracked, move in run.get("states", []):
            wrong = [step for step in zip(order, tracked, run["truth"](order), strict=True) if step[1] != step[2]]
            if wrong and evidence in ({}, moved):
                (node, got, expected), group = wrong[0], ", ".join(moved.get("group", []))
                return (f"After {group} passes {moved['candidate']}, " if moved else "") + (
                    f"{run['name']} tracks {got} B at {node} (after allocating, after freeing), "
                    f"but a full re-estimation gives {expected}."
                )
            if wrong:
                break
            moved = {"candidate": move[0], "group": move[1]} if move else {}
    return None


def find_misprediction(runs: list[PassRun], evidence: MoveEvidence) -> str | None:
    for run in runs:
        for order, _, move in run.get("states", []):
            if move and evidence in ({}, {"candidate": move[0], "group": move[1]}):
                candidate, group, predicted = move
                first = min(order.index(candidate), order.index(group[0]))
                end = first + len(group) + 1
                swapped = [*group, candidate] if order[first] == candidate else [candidate, *group]
                peak = peak_of(run["truth"](order[:first] + swapped + order[end:])[first:end])
                if predicted != peak:
                    claim = f"{run['name']} predicts a peak of {predicted} B"
                    return f"For {', '.join(group)} passing {candidate}, {claim}, but those steps peak at {peak}."
    return None


def find_overspending(runs: list[PassRun], evidence: BudgetEvidence) -> str | None:
    if any(sorted(run.get("order", [])) != sorted(run["start"]) for run in runs):
        return None
    timeline = runs[-1]["truth"](runs[-1]["order"])
    before, after, budget = peak_of(runs[0]["truth"](runs[0]["start"])), peak_of(timeline), evidence["budget"]
    for first, last in runs[-1].get("fused", []):  # A fused kernel frees nothing until all its nodes have allocated.
        after = max(after, timeline[last][0] + sum(high - low for high, low in timeline[first:last]))
    if after - before <= before * budget * (1 + 1e-15):  # Rounding is no fault.
        return None
    passes = " and then ".join(run["name"] for run in runs)
    return f"Under {passes}, the peak rises from {before} to {after} B, past the budget of {budget:.0%}."


def find_wrong_estimate(runs: list[PassRun], evidence: EstimateEvidence) -> str | None:
    estimator = evidence["estimator"]
    for run in runs:
        claim = run.get("estimates", {}).get(estimator)
        if estimator == "start" and run.get("states"):
            claim = {"order": run["states"][0][0], "timeline": run["states"][0][1]}
        if claim:
            timeline, (first, last) = run["truth"](claim["order"]), claim.get("window", (0, 0))
            right = {"peak": peak_of(timeline), "steps": [high for high, _ in timeline], "timeline": timeline}
            for figure, expected in (right | {"windows": [peak_of(timeline[first : last + 1])]}).items():
                if claim.get(figure, expected) != expected:
                    given = f"{estimator} gives the {figure} {claim[figure]}"
                    return f"For the order {claim['order']}, {given}, but the truth is {expected}."
    return None


def find_other_order(runs: list[PassRun], evidence: ParityEvidence) -> str | None:
    order, expected = runs[-1].get("order", []), evidence["expected_order"]
    if order == expected or sorted(order) != sorted(expected):
        return None
    return f"{runs[-1]['name']} returns {order}, but peakfuzz's own method returns {expected}."


def find_changed_order(runs: list[PassRun], _evidence: NoEvidence) -> str | None:
    """Orders are compared as positions in the starting order, since a variant may rename the nodes."""
    first, *others = ([run["start"].index(name) for name in run.get("order", [])] for run in runs)
    changed = next((other for other in others if other != first), None)
    return None if changed is None else f"{runs[0]['name']} orders its nodes as {first}, and then as {changed}."


def find_divergence(runs: list[PassRun], evidence: RankEvidence) -> str | None:
    """Across process groups, it also matters where a rank waits."""
    across = evidence["type"] != "order"
    kinds = ("collective", "sync_collective", "wait") if across else ("collective", "sync_collective")
    nodes = [node for node in runs[0]["graph"]["nodes"] if node.get("kind") in kinds]
    group = {node["name"]: "" if across else repr(node.get("group")) for node in nodes}
    for chosen in dict.fromkeys(group.values()):
        first, second = ([name for name in run.get("order", []) if group.get(name) == chosen] for run in runs)
        if first != second and sorted(first) == sorted(second):
            return f"Rank 0 compiles to {', '.join(first)}, but rank 1 to {', '.join(second)}."
    return None


def find_steep_growth(runs: list[PassRun], evidence: CostEvidence) -> str | None:
    small, large = (run["steps"] for run in runs)
    is_steep = large >= small * 2 ** evidence["steep"]
    return f"On twice the nodes, {runs[0]['name']} runs {large} lines instead of {small}." if is_steep else None


def find_exception(runs: list[PassRun], evidence: CrashEvidence) -> str | None:
    for run in runs:
        if is_same_crash(run.get("error"), evidence):
            return f"The compile fails: {run['name']} raises {evidence['exception']}: {str(run['error'])[:200]}"
    return None


def find_hang(runs: list[PassRun], _evidence: NoEvidence) -> str | None:
    return next((f"{r['name']} hangs: {r['error']}." for r in runs if isinstance(r.get("error"), TimeoutError)), None)


class Check(NamedTuple):
    find: Callable[[list[PassRun], Any], str | None]
    evidence: type
    passing: str  # What a method does that lacks the fault.
    needs_truth: bool = False


EDGE_CHECKS = ("dependency", "ordering", "collective-order")
BUDGET_CHECKS = ("budget", "pipeline-budget")
CHECKS = {
    "permutation": Check(find_lost_node, NoEvidence, "returns each node once"),
    **dict.fromkeys(EDGE_CHECKS, Check(find_broken_edge, EdgeEvidence, "keeps the two nodes in order")),
    "rank-divergence": Check(find_divergence, RankEvidence, "gives both ranks one order of collectives"),
    "drift": Check(find_drift, MoveEvidence, "does not drift at that move", needs_truth=True),
    "prediction": Check(find_misprediction, MoveEvidence, "does not mispredict that move", needs_truth=True),
    **dict.fromkeys(BUDGET_CHECKS, Check(find_overspending, BudgetEvidence, "keeps its budget", needs_truth=True)),
    "estimate": Check(find_wrong_estimate, EstimateEvidence, "gives the right figures", needs_truth=True),
    "parity": Check(find_other_order, ParityEvidence, "gives the expected order"),
    "metamorphic": Check(find_changed_order, NoEvidence, "gives the same order each time"),
    "cost": Check(find_steep_growth, CostEvidence, "keeps its work in proportion"),
    "crash": Check(find_exception, CrashEvidence, "does not raise that"),
    "timeout": Check(find_hang, NoEvidence, "ends in time"),
}


def needed_evidence(check: str, evidence: Json) -> Json:
    """The fields of the check's type of evidence."""
    if check in BUDGET_CHECKS and "budget" not in evidence:  # A stored finding may give it only in bytes.
        return {"budget": evidence["allowed"] / max(1, evidence["peak_before"]) - 1}
    return {key: evidence[key] for key in CHECKS[check].evidence.__annotations__ if key in evidence}
