"""Internal: notes what the scheduler and the reuse planner do during a compile. Scripts quote these functions."""

import copy
import functools
import operator
from collections.abc import Callable
from typing import Any

from torch._inductor import comms, memory, scheduler, virtualized
from torch._inductor.codegen import wrapper
from torch.utils._ordered_set import OrderedSet

from peakfuzz._suite import Json
from peakfuzz.program._compiling import lowered

PASSES = [
    "raise_comms",
    "sink_waits",
    "reorder_compute_for_overlap",
    "simple_overlap",
    "reorder_communication_preserving_peak_memory",
    "sink_waits_iterative",
]

SEEN = dict[str, Any]()  # What was seen of the latest compile.


def after(owner: Any, name: str, note: Callable[..., None]) -> None:
    """Calls `note(result, *arguments)` after each call, except in the branch of a conditional."""
    if owner is None or not hasattr(owner, name):
        return
    original = getattr(owner, name)

    @functools.wraps(original)
    def forward_call(*arguments: Any, **keywords: Any) -> Any:
        result = original(*arguments, **keywords)
        if SEEN.get("graph") is virtualized.V.graph:
            note(result, *arguments)
        return result

    setattr(owner, name, forward_call)


def note_stage(name: str, nodes: list[Any], *_arguments: Any) -> None:
    names = SEEN["names"]
    kernels = [kernel.get_name() for node in nodes for kernel in node.get_nodes()]
    SEEN["stages"].append({"name": name, "order": [names.operations[k] for k in kernels if k not in names.helpers]})


def note_edges(_result: None, schedule: Any) -> None:
    if SEEN["stages"]:
        return
    number = SEEN["names"].operations
    for node in schedule.nodes:
        for dependency in node.unmet_dependencies:
            source = number[schedule.name_to_buf[dependency.name].defining_op.get_name()]
            if source != number[node.get_name()]:
                SEEN["edges"].append({"from": source, "to": number[node.get_name()]})
    note_stage("dead_node_elimination", schedule.nodes)


def note_budget(nodes: list[Any], _schedule: Any, before: list[Any]) -> None:
    graph = virtualized.V.graph
    inputs = memory.get_freeable_input_buf(before, OrderedSet(graph.graph_inputs))
    peaks = [
        memory.estimate_peak_memory(order, inputs, OrderedSet(graph.get_output_names()))[0] for order in (before, nodes)
    ]
    note_stage("reorder_for_minimizing_partition", nodes)
    SEEN["stages"][-1] |= {"peak_before": peaks[0], "peak_after": peaks[1]}


def figures_of(estimate: Any) -> list[int]:
    # Reading the tree settles its pending updates, which could hide a fault in them.
    tree = copy.copy(estimate.segmented_tree)
    vars(tree).update({name: list(value) for name, value in vars(tree).items() if isinstance(value, list)})
    tree.summary_op = operator.add  # Its maximum starts from 0, and 2.9's figures can be negative.
    return [tree.summarize_range(step, step) for step in range(tree.n)]


def note_start(_result: None, estimate: Any) -> None:
    SEEN["estimate"] = figures_of(estimate)


def note_prediction(peak: int, _estimate: Any, _freed: Any, line: Any) -> None:
    SEEN["predictions"][line.node.get_name()] = peak


def note_reuse(planned: Any, line: Any, _state: Any) -> None:
    if not isinstance(planned, wrapper.ReuseLine) or "estimate" not in SEEN:
        return
    lines = (other for other in line.wrapper.lines if isinstance(other, wrapper.FreeIfNotReusedLine))
    freed = next(other for other in lines if other.node is planned.node)
    SEEN["reuses"][line.node.get_name()] = {
        "freed": freed.scheduler_node_index,
        "needed": line.scheduler_node_index,
        "predicted": SEEN["predictions"].get(line.node.get_name()),
        "estimate": SEEN["estimate"],
        "tracked": figures_of(line.wrapper.estimate_peak),
    }


def note_pooling(_result: None, line: Any, code: Any) -> None:
    if line.is_reused:
        code.writeline(f"keep_for_reuse({line.node.get_name()!r})")


@functools.cache
def watch() -> None:
    after(scheduler.Scheduler, "compute_ancestors", note_edges)
    after(scheduler.Scheduler, "maybe_reorder_for_minimizing_partition", note_budget)
    stages: list[tuple[Any, str]] = [(memory, "reorder_for_peak_memory"), *((comms, name) for name in PASSES)]
    for owner, name in [*stages, (scheduler.Scheduler, "reorder_for_partition_with_simple_dependency")]:
        after(owner, name, functools.partial(note_stage, name))
    after(getattr(wrapper, "EfficientPeakEstimate", None), "__init__", note_start)
    after(getattr(wrapper, "EfficientPeakEstimate", None), "peak_between", note_prediction)
    after(wrapper.AllocateLine, "plan", note_reuse)
    after(wrapper.FreeIfNotReusedLine, "codegen", note_pooling)


def estimated_peak(schedule: Any) -> int:
    ends = OrderedSet(virtualized.V.graph.graph_inputs), OrderedSet(virtualized.V.graph.get_output_names())
    return int(
        memory.prepare_planning_info(schedule.nodes, schedule.name_to_buf, schedule.name_to_fused_node, *ends)[0]
    )


def compile_program(program: Json) -> Json:
    """The generated `code`, and all that was seen on the way."""
    watch()
    with lowered(program) as (graph, names):
        SEEN.clear()
        SEEN.update(graph=graph, names=names, stages=[], edges=[], predictions={}, reuses={})
        SEEN["code"] = graph.codegen()[0].value
        SEEN["peak"] = estimated_peak(graph.scheduler)
        return dict(SEEN)
