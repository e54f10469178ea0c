"""Internal: the checks of the `compile` suite. The worker runs these functions, and repro.py quotes them.

An observation holds the results of a call, its inputs afterwards and its gradients, by name. Each check returns a
sentence that states the fault, or None.
"""

import itertools
from collections.abc import Callable
from typing import Any

import torch
from torch._inductor import memory
from torch._inductor.virtualized import V

Observation = dict[str, Any]
# By name, how far a value may be off, and the elements that rounding may make jump.
Tolerances = dict[str, tuple[float, list[int]]]


def twice(observe: Callable[[], Observation]) -> Observation:
    first, second = observe(), observe()
    return first | {f"{name} of a second call": tensor for name, tensor in second.items()}


def differing(right: Any, got: Any, tolerance: Any) -> Any:
    """Which elements differ. Where values may round, one that overflows or jumps in eager mode says nothing."""
    if tolerance is None:
        return (right != got).flatten()
    is_off = (right.isfinite() & ~((right.double() - got.double()).abs() <= tolerance[0])).flatten()
    return is_off & ~torch.isin(torch.arange(len(is_off)), torch.tensor(tolerance[1], dtype=torch.int64))


def wrong_value(eager: Observation, compiled: Observation) -> str | None:
    for name, right in eager.items():
        got = compiled[name]
        if got.dtype != right.dtype or not torch.equal(got, right):
            return f"{name} should be\n{right}\nbut compiled, it is\n{got}"
    return None


def wrong_beyond_rounding(eager: Observation, compiled: Observation, tolerances: dict[str, Any]) -> str | None:
    def is_near(name: str, right: Any, got: Any) -> bool:
        is_alike = (got.dtype, got.shape) == (right.dtype, right.shape)
        return name in tolerances and is_alike and not differing(right, got, tolerances[name]).any()

    return wrong_value({name: x for name, x in eager.items() if not is_near(name, x, compiled[name])}, compiled)


def addresses(tensor: Any) -> Any:
    storage, width = tensor.untyped_storage(), tensor.element_size()
    strides = [stride * width for stride in tensor.stride()]
    every_byte = torch.arange(storage.nbytes()) + storage.data_ptr()
    return every_byte.as_strided((*tensor.shape, width), (*strides, 1), tensor.storage_offset() * width)


def share_memory(a: Any, b: Any) -> bool:
    same_storage = a.untyped_storage().data_ptr() == b.untyped_storage().data_ptr()
    return bool(same_storage and torch.isin(addresses(a).flatten(), addresses(b).flatten()).any())


def wrong_sharing(eager: Observation, compiled: Observation) -> str | None:
    # Whether two gradients share memory is an accident of reference counts.
    for a, b in itertools.combinations([name for name in eager if ".grad" not in name], 2):
        if (shared := share_memory(eager[a], eager[b])) != share_memory(compiled[a], compiled[b]):
            return f"{a} and {b} share memory only {'in eager mode' if shared else 'when compiled'}"
    return None


def profiled(run: Callable[..., Any], function: Any, inputs: Callable[[], Any]) -> list[Any]:
    """The profiler's events in a warm call, in their order."""
    run(function, *inputs())
    arguments = inputs()
    with torch.autograd.profiler.profile(profile_memory=True) as profile:
        run(function, *arguments)
    return sorted(profile.kineto_results.events(), key=lambda event: event.start_ns())


def peak_of(events: list[Any]) -> int:
    return max(itertools.accumulate((int(e.nbytes()) for e in events if e.name() == "[memory]"), initial=0))


def is_far_above(high: int, low: int, factor: float) -> bool:
    return high > factor * low and high - low >= 64 * 1024


def high_peak(input_bytes: int, eager: list[Any], compiled: list[Any]) -> str | None:
    low, high = input_bytes + peak_of(eager), input_bytes + peak_of(compiled)
    return (
        f"With its inputs, it holds {high:,} B, but {low:,} B in eager mode" if is_far_above(high, low, 1.5) else None
    )


def with_estimates(profile: Callable[[], list[Any]]) -> tuple[list[Any], list[tuple[int, int]]]:
    """Also gives, for each graph that is compiled, Inductor's estimate and the bytes of the inputs that it may free."""
    estimates, reorder = [], memory.reorder_for_peak_memory

    def watched(nodes: Any, *graph: Any) -> Any:
        order = reorder(nodes, *graph)
        estimate, freeable = memory.prepare_planning_info(order, *graph)
        tensors = [V.graph.graph_inputs[name] for name in freeable]
        estimates.append((estimate, sum(int(t.get_numel()) * t.get_dtype().itemsize for t in tensors)))
        return order

    memory.reorder_for_peak_memory = watched
    try:
        return profile(), estimates
    finally:
        memory.reorder_for_peak_memory = reorder


def peaks_of_graphs(events: list[Any], estimates: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The estimated and the measured peak of each graph."""
    calls = [event for event in events if event.name().startswith("## Call CompiledFxGraph")]
    during = [[e for e in events if call.start_ns() <= e.start_ns() <= call.end_ns()] for call in calls]
    return [(estimate, held + peak_of(part)) for (estimate, held), part in zip(estimates, during, strict=False)]


def wrong_estimate(measurements: tuple[list[Any], list[tuple[int, int]]]) -> str | None:
    for estimate, measured in peaks_of_graphs(*measurements):
        if is_far_above(measured, estimate, 2) or is_far_above(estimate, measured, 2):
            return f"Inductor estimates a peak of {estimate:,} B, but the graph holds {measured:,} B"
    return None
