"""Internal: drives the grouping of combo kernels, with its memory gate. Repro scripts quote these definitions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any
from unittest import mock

import torch
from torch._inductor import config, memory, scheduler
from torch._inductor.virtualized import V

from peakfuzz.schedule._furnishing import furnish
from peakfuzz.schedule._sizes import inexpressible_sizes
from peakfuzz.schedule._staging import stage

GATE = "_try_combo_with_memory_check"


def is_generated_kernel(spec: Any) -> bool:
    """Inductor combines only kernels that it generates itself. Tuples come from calls of other people's."""
    packs = any(out.get("tuple") or "member_of" in out for out in spec.get("outputs", []))
    return spec.get("kind", "compute") == "compute" and not packs and "effect" not in spec and bool(spec.get("outputs"))


def combo_kernels(graph: Any, share: float) -> Callable[[], Any]:
    """Prepares the pass. The result runs it, and returns its order and the steps that it fused."""
    case = stage(graph)
    furnish(case, graph)
    owner = case.graph.scheduler
    gpu = torch.device("cuda", 0)  # Only a name: kernels for the CPU are never combined.
    for step, (node, spec) in enumerate(zip(case.nodes, graph["nodes"], strict=True)):
        if is_generated_kernel(spec):
            node.__class__ = scheduler.SchedulerNode
            node.is_template = node.is_reduction = node.has_strict_sum = lambda: False
        node.get_device, node.group = lambda: gpu, (gpu, ())
        node.min_order = node.max_order = step
        node.min_input_distance = node.max_input_distance = 0
    owner.node_to_stream, owner.node_to_mempool = dict.fromkeys(case.nodes, 0), {}
    owner.prune_redundant_deps = lambda nodes: None  # It moves nothing, and reads loop bodies.
    settings = {"combo_kernel_peak_memory_pct_threshold": share, "combo_kernel_peak_memory_increase_gb": None}
    stated = {case.names[name]: size for name, size in inexpressible_sizes(graph).items()}
    compute_sizes = memory.compute_size_for_scheduler_buffer

    def forward_call(*args: Any) -> Any:
        return compute_sizes(*args) | stated

    def run() -> Any:
        with (
            V.set_graph_handler(case.graph),
            config.patch(settings),
            mock.patch.object(memory, "compute_size_for_scheduler_buffer", forward_call),
        ):
            owner.create_combo_kernel_nodes()
        order: list[str] = []
        fused = []
        for kernel in owner.nodes:
            members = [node.get_name() for node in kernel.get_nodes()]
            fused += [[len(order), len(order) + len(members) - 1]] if len(members) > 1 else []
            order += members
        return {"order": order, "fused": fused}

    return run
