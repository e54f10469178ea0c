"""Internal: drives the grouping of combo kernels, with its memory gate. Repro scripts quote these definitions."""

from collections.abc import Callable
from typing import Any

import torch
from torch._inductor import config, scheduler
from torch._inductor.virtualized import V

from peakfuzz.schedule._ir_fields import fill_ir_fields, override_sizes
from peakfuzz.schedule._staging import stage

GATE = "_try_combo_with_memory_check"


def is_generated_kernel(spec: Any) -> bool:
    """Inductor combines only kernels that it generates itself. A tuple always comes from an external call."""
    packs = any(out.get("tuple") or "member_of" in out for out in spec.get("outputs", []))
    return spec.get("kind", "compute") == "compute" and not packs and "effect" not in spec and bool(spec.get("outputs"))


def combo_kernels(graph: Any, share: float) -> Callable[[], Any]:
    """Prepares the pass. The result runs it, and returns its order and the steps that it fused."""
    case = stage(graph)
    fill_ir_fields(case, graph)
    owner = case.graph.scheduler
    gpu = torch.device("cuda", 0)  # Kernels for the CPU are never combined. Nothing runs on this device.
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
    sizes = override_sizes(case, graph)

    def run() -> Any:
        with V.set_graph_handler(case.graph), config.patch(settings), sizes:
            owner.create_combo_kernel_nodes()
        order: list[str] = []
        fused = []
        for kernel in owner.nodes:
            members = [node.get_name() for node in kernel.get_nodes()]
            fused += [[len(order), len(order) + len(members) - 1]] if len(members) > 1 else []
            order += members
        return {"order": order, "fused": fused}

    return run
