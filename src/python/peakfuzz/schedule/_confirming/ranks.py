"""Internal: graphs whose figures differ from rank to rank. A program has two ranks at most."""

import copy
import statistics
from collections.abc import Iterator

from peakfuzz._suite import Json

ALIGNMENT = "runtime_estimations_align_across_all_distributed_ranks"


def _figures(graph: Json) -> Iterator[tuple[Json, str, str]]:
    """Each thing that has a figure, with the keys of rank 0's and of the other ranks'."""
    for spec in [*graph.get("inputs", []), *(out for node in graph["nodes"] for out in node.get("outputs", []))]:
        yield spec, "size", "other_sizes"
    for node in graph["nodes"]:
        yield node, "runtime_ns", "other_runtimes_ns"


def pair_of(graph: Json, ranks: list[int]) -> Json:
    """The graph with only these two ranks. Times are aligned here, since the fake group cannot exchange them."""
    graph = copy.deepcopy(graph)
    count = 1 + max((len(spec.get(others, [])) for spec, _, others in _figures(graph)), default=0)
    for spec, own, others in _figures(graph):
        if others in spec:
            values = [spec.get(own, 0), *spec.pop(others)]
            values += values[:1] * (max(count, max(ranks) + 1) - len(values))
            if own == "runtime_ns" and (graph.get("settings") or {}).get(ALIGNMENT):
                values = [statistics.median_low(values)] * len(values)
            spec[own] = values[ranks[0]]
            if values[ranks[1]] != spec[own]:
                spec[others] = [values[ranks[1]]]
    return graph


def merged(first: Json, second: Json) -> Json | None:
    """One graph for the two that the ranks compiled, or None if they differ in more than their figures."""
    first, second = copy.deepcopy(first), copy.deepcopy(second)
    for (spec, own, others), (twin, _, _) in zip(_figures(first), _figures(second), strict=False):
        if own in spec and own in twin and spec[own] != twin[own]:
            spec[others] = twin[others] = [twin[own]]
            twin[own] = spec[own]
    return first if first == second else None
