"""Internal: tells from the record of a compile whether a fault shows. confirm.py quotes these.

Each `find_*` returns a sentence that states the fault, or None.
"""

from __future__ import annotations

import contextlib
import traceback
from types import SimpleNamespace
from typing import Any

import torch
from torch._inductor import memory
from torch._inductor.virtualized import V
from torch.utils._ordered_set import OrderedSet

from peakfuzz.schedule._repro_parts import swapped, true_timeline, watch
from peakfuzz.schedule._sizes import stated_sizes


def truth(graph: Any, order: list[str]) -> list[tuple[int, int]]:
    return true_timeline(graph, stated_sizes(graph), order)


def peak_of(timeline: Any) -> int:
    return int(max((high for high, _ in timeline), default=0))


def moves(also: Any = contextlib.nullcontext) -> Any:
    """A probe that notes the order, the tracked memory and the previewed move, at each move that a pass considers."""

    def probe(record: Any, call: Any) -> Any:
        result, name = [], record.label.get
        record.states = [
            (
                list(map(name, nodes)),
                list(map(tuple, tracked)),
                move and (name(move[0]), [*map(name, move[1])], move[2]),
            )
            for nodes, tracked, move in watch(lambda: result.append(call()), also)
        ]
        return result[0]

    return probe


def find_drift(run: Any, candidate: str, group: list[str]) -> str | None:
    """Whether the tracked memory first goes wrong when `group` passes `candidate`."""
    previous = None
    for order, tracked, move in getattr(run, "states", []):
        for label, got, expected in zip(order, tracked, truth(run.graph, order), strict=True):
            if got != expected and previous == (candidate, group):
                return (
                    f"After {', '.join(group)} passes {candidate}, {run.name} tracks {got} B at {label} (after "
                    f"allocating, after freeing), but a full re-estimation gives {expected}."
                )
            if got != expected:
                return None
        previous = move and move[:2]
    return None


def find_misprediction(run: Any, candidate: str, group: list[str]) -> str | None:
    for order, _, move in getattr(run, "states", []):
        if move and move[:2] == (candidate, group):
            moved, steps = swapped(order, order[order.index(candidate)], group)
            if move[2] != (peak := peak_of(truth(run.graph, moved)[steps])):
                passing = f"{', '.join(group)} passing {candidate}"
                return f"For {passing}, {run.name} predicts a peak of {move[2]} B, but those steps peak at {peak}."
    return None


def find_wrong_start(run: Any) -> str | None:
    for order, tracked, _ in getattr(run, "states", [])[:1]:
        if tracked != truth(run.graph, order):
            return f"{run.name} starts from the timeline {tracked}, but it is {truth(run.graph, order)}."
    return None


def find_overspending(runs: Any, share: float) -> str | None:
    if not all(run.order and sorted(run.order) == sorted(run.start) for run in runs):
        return None
    before, after = peak_of(truth(runs[0].graph, runs[0].start)), peak_of(truth(runs[-1].graph, runs[-1].order))
    passes = " and then ".join(run.name for run in runs)
    over = after - before > before * share
    return (
        f"Under {passes}, the peak rises from {before} to {after} B, past the budget of {share:.0%}." if over else None
    )


def measured_peak(run: Any, function: Any) -> int:
    """The most that PyTorch's allocator holds while a compiled program runs."""
    live = peak = 0
    run(function)
    with torch.profiler.profile(profile_memory=True) as profile:
        run(function)
    for event in sorted(profile.profiler.kineto_results.events(), key=lambda event: event.start_ns()):
        live += event.nbytes() if event.name() == "[memory]" else 0
        peak = max(peak, live)
    return peak


def find_broken_edge(run: Any, earlier: str, later: str) -> str | None:
    if not run.order or not {earlier, later} <= set(run.order) or run.start.index(earlier) > run.start.index(later):
        return None
    broken = run.order.index(later) < run.order.index(earlier)
    return f"{run.name} runs {later} before {earlier}, which it must follow." if broken else None


def find_wrong_value(eager: Any, results: Any, without_the_pass: Any) -> str | None:
    """A difference only counts if the pass is what causes it."""
    for number, (right, got, control) in enumerate(zip(eager, results or eager, without_the_pass, strict=True)):
        if torch.equal(control, right) and not torch.equal(got, right):
            at = int((got != right).nonzero()[0])
            return f"Result {number} is {got[at]:g}, but {right[at]:g} in eager mode and without the pass."
    return None


def find_lost_node(run: Any) -> str | None:
    lost = run.order is not None and sorted(run.order) != sorted(run.start)
    return f"{run.name} is given {run.start}, and returns {run.order}." if lost else None


def find_other_order(run: Any, expected: list[str], whose: str) -> str | None:
    differs = run.order and run.order != expected and sorted(run.order) == sorted(expected)
    return f"{run.name} returns {run.order}, but {expected} {whose}." if differs else None


def find_divergence(runs: Any, with_waits: bool) -> str | None:
    """`runs` has each rank's last pass. Across process groups, it also matters where a rank blocks."""
    kinds = ("collective", "sync_collective", "wait") if with_waits else ("collective", "sync_collective")
    group = {node["name"]: node.get("group") for node in runs[0].graph["nodes"] if node["kind"] in kinds}
    for chosen in [None] if with_waits else dict.fromkeys(group.values()):
        members = [name for name in group if with_waits or group[name] == chosen]
        orders = [[name for name in run.order or [] if name in members] for run in runs]
        if orders[0] != orders[1] and sorted(orders[0]) == sorted(orders[1]):
            return f"Rank 0 compiles to {', '.join(orders[0])}, but rank 1 to {', '.join(orders[1])}."
    return None


def estimates(estimator: Any, order: list[str], window: Any) -> Any:
    """A probe that asks an estimator about the nodes of the compile, once the pass has planned them."""

    def probe(record: Any, call: Any) -> Any:
        result, node = call(), {label: node for node, label in record.label.items()}
        record.asked = order if sorted(order) == sorted(node) else record.start
        nodes, outputs = [node[label] for label in record.asked], OrderedSet(V.graph.get_output_names())
        freeable = memory.get_freeable_input_buf([node[label] for label in record.start], V.graph.graph_inputs)
        record.window = window if window and window[1] < len(nodes) else [0, len(nodes) - 1]
        record.estimate = estimator(SimpleNamespace(freeable=freeable, outputs=outputs), nodes, [record.window])
        return result

    return probe


def find_wrong_estimate(run: Any, estimator: str) -> str | None:
    for figure, got in getattr(run, "estimate", {}).items():
        timeline, (begin, end) = truth(run.graph, run.asked), run.window
        right = {"peak": peak_of(timeline), "steps": [high for high, _ in timeline], "timeline": timeline}
        expected = right.get(figure, [peak_of(timeline[begin : end + 1])])
        if got != expected:
            return f"For the order {run.asked}, {estimator} gives the {figure} {got}, but the truth is {expected}."
    return None


def find_exception(run: Any, exception: str, function: str) -> str | None:
    places = [frame.name for frame in traceback.extract_tb(run.error.__traceback__)] if run.error else []
    if type(run.error).__name__ != exception or (function and function not in places):
        return None
    return f"The compile fails: {run.name} raises {exception}: {str(run.error)[:200]}"
