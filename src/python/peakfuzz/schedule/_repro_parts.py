"""Internal: the checks that repro scripts are quoted from. The worker itself judges nothing."""

from __future__ import annotations

import contextlib
import multiprocessing
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any
from unittest import mock

from torch._inductor import comms, memory
from torch._inductor.virtualized import V

from peakfuzz.schedule._staging import plan, stage


@contextlib.contextmanager
def staged(graph: Any, *steps: Any) -> Iterator[Any]:
    case = stage(graph)
    for step in steps:
        step(case, graph)
    with V.set_graph_handler(case.graph):
        plan(case)
        yield case


def run_patch(source: str) -> None:
    module = sys.modules["patch_under_test"] = ModuleType("patch_under_test")
    module.__file__ = __file__
    exec(source, vars(module))


def names(nodes: Any) -> list[str]:
    return [node.get_name() for node in nodes]


def unpacked(nodes: Any) -> list[str]:
    return [leaf.get_name() for node in nodes for leaf in node.get_nodes()]


def in_order(graph: Any, order: list[str]) -> Any:
    """The graph with this order as its own, and without the `after` edges that the order breaks."""
    nodes = sorted(graph["nodes"], key=lambda node: order.index(node["name"]))
    made_in = {out["name"]: step for step, node in enumerate(nodes) for out in node.get("outputs", [])}
    kept = [[name for name in node.get("after", []) if made_in.get(name, -1) < step] for step, node in enumerate(nodes)]
    return graph | {"nodes": [node | {"after": after} for node, after in zip(nodes, kept, strict=True)]}


def collectives(graph: Any, by_group: bool) -> list[str]:
    nodes = [node for node in graph["nodes"] if "collective" in node.get("kind", "")]
    return [node["name"] for node in sorted(nodes, key=lambda node: repr(node.get("group")) if by_group else "")]


def fused_peak(timeline: list[tuple[int, int]], fused: list[list[int]]) -> int:
    """The steps from each `first` to its `last` are one kernel, which frees nothing until all have allocated."""
    highs = [high for high, _ in timeline]
    for first, last in fused:
        highs[last] += sum(high - low for high, low in timeline[first:last])
    return max(highs)


def count_steps(run: Any) -> tuple[Any, int]:
    """What `run` returns, and how many lines of Python it ran."""
    steps = 0

    def forward_call(_frame: Any, _event: str, _value: Any) -> Any:
        nonlocal steps
        steps += 1
        return forward_call

    previous = sys.gettrace()
    sys.settrace(forward_call)
    try:
        return run(), steps
    finally:
        sys.settrace(previous)


def state_sizes(sizes: dict[str, tuple[int, int]]) -> Any:
    """Overrides the sizes that IR cannot express."""
    compute, stated = memory.compute_size_for_scheduler_buffer, {"buf_" + name: size for name, size in sizes.items()}
    return mock.patch.object(memory, "compute_size_for_scheduler_buffer", lambda buffers: compute(buffers) | stated)


def full_estimate(case: Any, nodes: list[Any]) -> Any:
    """PyTorch's own (after allocating, after freeing) for each step, computed from scratch."""
    return memory.estimate_peak_memory_allocfree(nodes, case.freeable, case.outputs)[1]


def true_timeline(graph: Any, sizes: dict[str, tuple[int, int]], order: list[str]) -> list[tuple[int, int]]:
    """(after allocating, after freeing) for each step. A buffer dies with its last reader, unless it is an output."""
    nodes = sorted(graph["nodes"], key=lambda node: order.index(node["name"]))
    made = [[out["name"] for out in node.get("outputs", [])] for node in nodes]
    storage = {out["name"]: out.get("mutates") for node in nodes for out in node.get("outputs", [])}
    last = {}
    for step, node in enumerate(nodes):
        last.update(dict.fromkeys(made[step], step))
        for name in node.get("reads", []):
            last[name] = step
            while (name := storage.get(name)) in sizes:
                last[name] = step
    inputs = {i["name"]: i.get("size", 0) for i in graph.get("inputs", []) if i.get("freeable", True)}
    freed = {name: sizes[name][1] if name in sizes else inputs.get(name, 0) for name in last}
    live, timeline = sum(size for name, size in inputs.items() if name in last), []
    for step in range(len(nodes)):
        high = live + sum(sizes[name][0] for name in made[step])
        live = high - sum(freed[n] for n in last if last[n] == step and n not in graph.get("outputs", []))
        timeline.append((high, live))
    return timeline


def watch(run: Any, also: Any = contextlib.nullcontext) -> list[Any]:
    """Runs a pass. Returns (order, tracked memory, preview) at each move that it considers, and at its end."""
    seen: dict[str, Any] = {}
    states = []

    def snapshot(preview: Any) -> None:
        before, behind = seen["_initialize_double_linked_list"][:2]
        order = [node for node in before if before[node] is None]
        while behind[order[-1]] is not None:
            order.append(behind[order[-1]])
        states.append((order, [seen["_initialize_memory_tracking"][1][node] for node in order], preview))

    def spy(name: str, helper: Any) -> Any:
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            seen[name] = helper(*args, **kwargs)
            if name.startswith("_calculate"):
                snapshot((*[*args, *kwargs.values()][:2], seen[name][0]))
            return seen[name]

        return wrapper

    watched = ("_initialize_double_linked_list", "_initialize_memory_tracking", "_calculate_potential_peak_memory")
    helpers = {name: spy(name, helper) for name, helper in vars(comms).items() if name.startswith(watched)}
    with mock.patch.multiple(comms, **helpers), also(snapshot):
        run()
    if seen:
        snapshot(None)
    return states


@contextlib.contextmanager
def spy_on_closures(snapshot: Any) -> Iterator[None]:
    """This release previews its moves in closures, which only a profiler can see."""

    def profile(frame: Any, event: str, result: Any) -> None:
        if event == "return" and frame.f_code.co_name == "_calculate_potential_peak_memory" and result:
            snapshot((*[frame.f_locals[name] for name in frame.f_code.co_varnames[:2]], result[0]))

    sys.setprofile(profile)
    try:
        yield
    finally:
        sys.setprofile(None)


def swapped(order: list[Any], candidate: Any, group: list[Any]) -> tuple[list[Any], slice]:
    """The order once `group` has passed `candidate`, and the steps that this rearranges."""
    first = min(order.index(candidate), order.index(group[0]))
    moved = [*group, candidate] if order[first] is candidate else [candidate, *group]
    return order[:first] + moved + order[first + len(moved) :], slice(first, first + len(moved))


def failure_of(run: Any, seconds: float | None) -> str | None:
    """Calls `run` in a child process, which may raise, exit or hang without taking the test with it."""
    context = multiprocessing.get_context("fork")
    finished = context.Event()

    def child_main() -> None:
        run()
        finished.set()

    child = context.Process(target=child_main)
    child.start()
    child.join(seconds)
    if child.is_alive():
        child.kill()
        return f"it is still running after {seconds} s"
    return None if finished.is_set() else f"it did not return (exit status {child.exitcode}; see any traceback above)"
