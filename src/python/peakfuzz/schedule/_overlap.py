"""Internal: drives `OverlapScheduler` on an FX graph. Repro scripts quote these definitions.

The graph comes in the functional form of src/suites/schedule/forms.h. Each node becomes one FX node, whose fake value
has the node's size. Nothing runs it, so a collective's result need not be a multiple of its input.
"""

import functools
import importlib
import inspect
from collections.abc import Callable
from typing import Any
from unittest import mock

import torch
from torch import distributed, fx
from torch._subclasses.fake_tensor import FakeTensor, FakeTensorMode
from torch.utils import flop_counter

OVERLAP_MODULE = "torch._inductor.fx_passes.overlap_scheduling"


@functools.cache
def process_group(_label: str) -> str:
    if not distributed.is_initialized():
        store = importlib.import_module("torch.testing._internal.distributed.fake_pg").FakeStore()
        distributed.init_process_group("fake", rank=0, world_size=2, store=store)
    group: Any = distributed.new_group()
    return str(group.group_name)


@functools.cache
def custom_operation(name: str) -> Any:
    """Reads any tensors and makes one of a given size. A formula for its FLOPs is what makes `gemm` heavy compute."""
    torch.library.define(f"stand_in::{name}", "(Tensor[] reads, int size) -> Tensor")
    torch.library.register_fake(
        f"stand_in::{name}", lambda reads, size: torch.empty(size, dtype=torch.uint8, device="meta")
    )
    if name == "gemm":
        flop_counter.register_flop_formula(torch.ops.stand_in.gemm)(lambda *args, **kwargs: 1)
    return getattr(torch.ops.stand_in, name).default


def operation(spec: Any, reads: list[Any]) -> tuple[Any, tuple[Any, ...]]:
    c10d, kind, size = torch.ops._c10d_functional, spec.get("kind", "compute"), spec["outputs"][0]["size"]
    if kind == "wait":
        return c10d.wait_tensor.default, (reads[0],)
    if kind != "collective":
        return custom_operation(kind), (reads, size)
    growth, group = size - reads[0].meta["val"].numel(), process_group(repr(spec.get("group")))
    if growth > 0:
        return c10d.all_gather_into_tensor.default, (reads[0], 2, group)
    if growth < 0:
        return c10d.reduce_scatter_tensor.default, (reads[0], "sum", 2, group)
    return c10d.all_reduce.default, (reads[0], "sum", group)


def fx_module(graph: Any) -> tuple[Any, dict[Any, Any]]:
    """The module, and the graph's node behind each of its calls."""
    mode, built, values, specs = FakeTensorMode(), fx.Graph(), {}, {}

    def define(node: Any, buffer: Any) -> None:
        data = torch.empty(buffer["size"], dtype=torch.uint8, device="meta")
        node.meta["val"], values[buffer["name"]] = FakeTensor(mode, data, data.device), node

    for number, buffer in enumerate(graph["inputs"]):
        # The tracker tells by its prefix whether an input may be freed.
        define(
            built.placeholder(("primals_" if buffer["name"] in graph["outputs"] else "saved_") + str(number)), buffer
        )
    for spec in graph["nodes"]:
        node = built.call_function(*operation(spec, [values[name] for name in spec.get("reads", [])]))
        define(node, spec["outputs"][0])
        specs[node] = spec
    built.output([values[name] for name in graph["outputs"]])
    return fx.GraphModule({}, built), specs


def watch_tracker(tracker: Any) -> list[Any]:
    """Collects (node, after allocating, after freeing). The tracker keeps only the highest first figure."""
    steps, schedule_node = [], tracker.schedule_node

    def forward_call(node: Any) -> None:
        peak, tracker.peak_memory = tracker.peak_memory, 0
        schedule_node(node)
        steps.append((node, tracker.peak_memory, tracker.current_memory_bytes))
        tracker.peak_memory = max(peak, tracker.peak_memory)

    tracker.schedule_node = forward_call
    return steps


def overlap_scheduling(graph: Any, share: float) -> Callable[[], Any]:
    """Prepares the pass. The result runs it, and returns its order and its figures."""
    overlap = importlib.import_module(OVERLAP_MODULE)
    estimator = importlib.import_module("torch._inductor.fx_passes.memory_estimator")
    timing = importlib.import_module("torch._inductor.fx_passes.node_runtime_estimation")
    process_group(repr(None))  # Some releases ask for the world's size even where there is no collective.
    if forget := getattr(getattr(overlap, "get_group_name", None), "cache_clear", None):
        forget()  # Its keys are nodes, so it would keep every graph alive.
    module, specs = fx_module(graph)
    run_scheduler = overlap.OverlapScheduler.run
    seen: dict[str, Any] = {}

    def milliseconds(node: Any, size: int | None = None) -> float:
        if node not in specs or size is not None:  # With a size, it asks for a collective's latency.
            return 0.0
        # No real collective is free, and the scheduler relies on that.
        return float(specs[node].get("runtime_ns") or (specs[node].get("kind") == "collective")) / 1e6

    def forward_call(scheduler: Any) -> Any:
        seen.update(baseline=scheduler.original_peak_memory, steps=watch_tracker(scheduler.memory_tracker))
        return run_scheduler(scheduler)

    options: dict[str, Any] = {"custom_runtime_estimation": milliseconds}
    options |= {"max_memory_increase_ratio": share, "max_memory_increase_gb": None}
    newer: dict[str, Any] = {"compute_estimator": "analytical", "pre_bucketing_fsdp_collectives": False}
    accepted = inspect.signature(overlap.schedule_overlap_bucketing).parameters
    open_ended = any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted.values())
    options |= {name: value for name, value in newer.items() if name in accepted or open_ended}

    def run() -> Any:
        with (
            mock.patch.object(
                overlap, "estimate_roofline_runtime_ms", milliseconds, create=True
            ),  # The real one needs a GPU.
            mock.patch.object(timing, "_log_compute_estimations", lambda *args: None, create=True),  # It is slow.
            mock.patch.object(overlap.OverlapScheduler, "run", forward_call),
        ):
            result = overlap.schedule_overlap_bucketing(module, **options).graph
        calls = [node for node in result.nodes if node.op == "call_function"]
        answer: dict[str, Any] = {"order": [specs[node]["name"] if node in specs else "" for node in calls]}
        if not seen:  # It leaves a graph without a wait alone.
            return answer
        profile = estimator.build_memory_profile(result, estimator._is_releasable)
        answer |= {"baseline": seen["baseline"], "profile": list(zip(profile[1::2], profile[2::2], strict=True))}
        steps = [step for step in seen["steps"] if step[0] in specs]
        return answer | ({"tracked": [step[1:] for step in steps]} if [step[0] for step in steps] == calls else {})

    return run
