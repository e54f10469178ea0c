"""Internal: the method `estimate`, which runs the estimators and the validators. Repro scripts quote these."""

import copy
from typing import Any

from torch._inductor import memory


def estimate_steps(case: Any, nodes: list[Any], _windows: Any) -> dict[str, Any]:
    peak, steps = memory.estimate_peak_memory(nodes, case.freeable, case.outputs)
    return {"peak": peak, "steps": steps[: len(nodes)]}


def estimate_pairs(case: Any, nodes: list[Any], _windows: Any) -> dict[str, Any]:
    peak, timeline, *_ = memory.estimate_peak_memory_allocfree(nodes, case.freeable, case.outputs)
    return {"peak": peak, "timeline": timeline}


def estimate_windows(case: Any, nodes: list[Any], windows: Any) -> dict[str, Any]:
    lifetimes, step, *_ = memory.compute_memory_timeline(nodes, case.freeable, case.outputs)
    before = memory.live_memory_before_steps_from_buf_info_list(lifetimes, len(nodes))
    estimate, shared = memory.estimate_region_peak_memory, {"step_of": step.__getitem__, "graph_outputs": case.outputs}
    peaks = [
        estimate(nodes[first : last + 1], region_start=first, region_end=last, cur_memory=before[first], **shared)
        for first, last in windows
    ]
    return {"windows": peaks}


def validate_acyclic(case: Any) -> None:
    memory.validate_graph_acyclic(case.nodes)


def validate_names(case: Any) -> None:
    memory.validate_unique_buffer_names(case.nodes, case.buffers, case.freeable)


def rejects(validator: Any, *arguments: Any) -> bool:
    try:
        validator(*arguments)
    except (RuntimeError, AssertionError):
        return True
    return False


def given_a_cycle(case: Any) -> bool | None:
    """Whether the validator rejects it, or None if this graph cannot be broken that way."""
    last = first = next((node for node in reversed(case.nodes) if node.mpi_node.pred_nodes), None)
    if first is None:
        return None
    while first.mpi_node.pred_nodes:
        first = min(first.mpi_node.pred_nodes, key=lambda node: node.mpi_node.index)
    first.mpi_node.pred_nodes.add(last)
    try:
        return rejects(memory.validate_graph_acyclic, case.nodes)
    finally:
        first.mpi_node.pred_nodes.discard(last)


def given_a_missing_buffer(case: Any) -> bool | None:
    buffers = dict(list(case.buffers.items())[:-1])
    return rejects(memory.validate_unique_buffer_names, case.nodes, buffers, case.freeable) if case.buffers else None


def given_a_repeated_name(case: Any) -> bool | None:
    for name, buffer in case.buffers.items():
        twin = copy.copy(buffer)
        twin.defining_op, twin.users = None, []
        return rejects(memory.validate_unique_buffer_names, case.nodes, case.buffers | {name: twin}, case.freeable)
    return None


def given_an_input_name(case: Any) -> bool | None:
    for name in reversed(case.buffers):
        freeable = case.freeable | {name: memory.FreeableInputBuffer(name)}
        return rejects(memory.validate_unique_buffer_names, case.nodes, case.buffers, freeable)
    return None


# Keyed by the function of `memory` that each one drives.
ESTIMATORS = {
    "estimate_peak_memory": estimate_steps,
    "estimate_peak_memory_allocfree": estimate_pairs,
    "estimate_region_peak_memory": estimate_windows,
}
VALIDATORS = {"validate_graph_acyclic": validate_acyclic, "validate_unique_buffer_names": validate_names}
BREAKAGES = {
    "a cycle": ("validate_graph_acyclic", given_a_cycle),
    "a buffer missing from name_to_buf": ("validate_unique_buffer_names", given_a_missing_buffer),
    "two buffers with one name": ("validate_unique_buffer_names", given_a_repeated_name),
    "a buffer named like an input": ("validate_unique_buffer_names", given_an_input_name),
}


def estimate(case: Any, order: list[str] | None, windows: Any) -> dict[str, Any]:
    by_name = case.graph.scheduler.name_to_fused_node
    nodes = list(case.nodes) if order is None else [by_name[name] for name in order]
    present = [(name, run) for name, run in ESTIMATORS.items() if hasattr(memory, name)]
    reply: dict[str, Any] = {"estimates": [{"name": name, **run(case, nodes, windows)} for name, run in present]}
    for name, validate in VALIDATORS.items():
        if hasattr(memory, name):
            validate(case)
    if order is None:
        reply["validators"] = [
            {"name": name, "given": given, "rejected": rejected}
            for given, (name, attempt) in BREAKAGES.items()
            if hasattr(memory, name) and (rejected := attempt(case)) is not None
        ]
    return reply
