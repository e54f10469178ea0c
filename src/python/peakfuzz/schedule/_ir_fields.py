"""Internal: the rest of the scheduler and the IR, for passes that ask more than PyTorch's own do today.

Repro scripts quote this only when their case needs it.
"""

import collections
import contextlib
from collections.abc import Iterator
from typing import Any
from unittest import mock

import sympy
import torch
from torch._inductor import ir, memory, scheduler
from torch._inductor.dependencies import MemoryDep, StarDep
from torch._inductor.virtualized import V
from torch.utils._ordered_set import OrderedSet

from peakfuzz.schedule._sizes import inexpressible_sizes
from peakfuzz.schedule._staging import bare, plan, stage

IR_FIELDS: dict[str, Any] = {"origins": frozenset(), "origin_node": None, "traceback": None, "annotations": {}}
KERNEL_FIELDS: dict[str, Any] = {
    **IR_FIELDS,
    **dict.fromkeys(["output_view", "cpp_kernel_name", "op_overload", "stream_idx", "mempool"]),
    **dict.fromkeys(["arg_properties", "kwarg_properties", "allarg_properties", "schema_kwargs"]),
    **dict.fromkeys(["constant_args", "ordered_kwargs_for_cpp_kernel", "alias_names", "mutation_names"], ()),
    **dict.fromkeys(["inputs", "mutation_outputs", "indices"], ()),
    **{"kwargs": {}, "unbacked_bindings": {}},
}
# Each collective's operator, and its arguments between the tensor and the group.
COLLECTIVE_KERNELS = {
    "all_gather": ("all_gather_into_tensor", (2,)),
    "all_reduce": ("all_reduce_", ("sum",)),
    "reduce_scatter": ("reduce_scatter_tensor", ("sum", 2)),
    "all_to_all": ("all_to_all_single", (None, None)),
}


@contextlib.contextmanager
def fully_staged(graph: Any, draw_edges: Any = lambda case, graph: None) -> Iterator[Any]:
    case = stage(graph)
    fill_ir_fields(case, graph)
    with V.set_graph_handler(case.graph), override_sizes(case, graph):
        draw_edges(case, graph)
        plan(case)
        yield case


def override_sizes(case: Any, graph: Any) -> Any:
    """A context in which Inductor gets the sizes that its IR cannot express."""
    stated = {case.names[name]: size for name, size in inexpressible_sizes(graph).items()}
    compute = memory.compute_size_for_scheduler_buffer

    def forward_call(*args: Any, **kwargs: Any) -> Any:
        return compute(*args, **kwargs) | stated

    name = "compute_size_for_scheduler_buffer"
    return mock.patch.object(memory, name, forward_call) if stated else contextlib.nullcontext()


def fill_dependency_fields(case: Any, graph: Any) -> None:
    """Fills in what `compute_dependencies` reads."""
    g, s, names = case.graph, case.graph.scheduler, case.names
    s.name_to_donated_buffer, s.mutation_renames = {}, {}
    for out in [out for node in graph["nodes"] for out in node.get("outputs", []) if "mutates" in out]:
        g.name_to_buffer[names[out["name"]]].mutation_names = [names[out["mutates"]]]
        s.mutation_renames[names[out["mutates"]]] = names[out["name"]]
    g.mutated_inputs = OrderedSet(name for name in s.mutation_renames if name in g.graph_inputs)
    g.additional_buffer_deps, g.additional_star_deps = (collections.defaultdict(OrderedSet) for _ in range(2))


@contextlib.contextmanager
def staged_with_read_sizes(graph: Any) -> Iterator[Any]:
    case = stage(graph)
    apply_read_sizes(case, graph)
    with V.set_graph_handler(case.graph):
        plan(case)
        yield case


def apply_read_sizes(case: Any, graph: Any) -> None:
    """Only a generated kernel's dependency, a loop over some elements, has a size of its own."""
    for node, spec in zip(case.nodes, graph["nodes"], strict=True):
        for name, size in spec.get("read_sizes", {}).items():
            whole, i = StarDep(case.names[name]), sympy.Symbol("d0", integer=True, nonnegative=True)
            part = MemoryDep(whole.name, i, (i,), (sympy.Integer(size),))
            node.read_writes.reads = OrderedSet(part if dep == whole else dep for dep in node.read_writes.reads)
            node.set_read_writes(node.read_writes)


def fill_ir_fields(case: Any, graph: Any) -> None:
    """Fills in the fields that Inductor's own constructors would have set."""
    g, s, names = case.graph, case.graph.scheduler, case.names
    everything = g.graph_inputs | g.name_to_buffer
    for buffer in everything.values():
        vars(buffer).update(KERNEL_FIELDS if type(buffer) is ir.MultiOutput else IR_FIELDS)
    fill_dependency_fields(case, graph)
    apply_read_sizes(case, graph)
    for node, spec in zip(case.nodes, graph["nodes"], strict=True):
        op = node.node
        operands = [name for name in spec.get("reads", []) if name not in spec.get("weak_reads", ())]
        vars(op).update(KERNEL_FIELDS, inputs=[everything[names[name]] for name in operands])
        for buf, out in zip(node.outputs, spec.get("outputs", []), strict=True):
            buf.node.get_defining_op = lambda op=op: op
            if "mutates" in out:
                buf.node.mutating_node = op
                op.mutation_outputs += (buf.node,)
            elif "member_of" in out:
                buf.node.inputs, buf.node.python_kernel_name = [everything[names[out["member_of"]]]], None
        if node.outputs:
            op.name, op.layout = node.outputs[0].node.name, node.outputs[0].node.layout
        if spec.get("effect") == "conditional":
            op.__class__ = vars(ir).get("Switch") or vars(ir)["Conditional"]
        elif "effect" in spec:
            op.__class__, op.has_side_effects = ir.FallbackKernel, lambda kind=spec["effect"]: kind != "random"
        if type(op) is ir._CollectiveKernel:
            op.constant_args = (str(spec.get("group", "0")),)
        if spec.get("kind") == "collective":
            unstated = "all_reduce" if op.mutation_outputs else "all_gather"
            kernel, arguments = COLLECTIVE_KERNELS[spec.get("collective") or unstated]
            op.python_kernel_name = f"torch.ops._c10d_functional.{kernel}.default"
            op.op_overload = getattr(getattr(torch.ops._c10d_functional, kernel, None), "default", None)
            op.constant_args = arguments + op.constant_args
    for name in case.outputs & case.buffers.keys():
        case.buffers[name].users.append(scheduler.NodeUser(scheduler.OutputNode(StarDep(name))))
    s.name_to_node, s.current_node = dict(s.name_to_fused_node), None
    g.graph_inputs_original, g.graph_input_names = dict(g.graph_inputs), list(g.graph_inputs)
    for name, buffer in g.graph_inputs_original.items():
        g.graph_inputs[name] = bare(ir.TensorBox, data=bare(ir.StorageBox, data=buffer, **IR_FIELDS), **IR_FIELDS)
    g.graph_outputs, g.buffers = [everything[name] for name in case.outputs], list(g.name_to_buffer.values())
    g.operations, g.name_to_op = [n.node for n in s.nodes], {n.node.operation_name: n.node for n in s.nodes}
    g.removed_buffers, g.removed_operations, g.never_reuse_buffers = OrderedSet(), OrderedSet(), OrderedSet()
    g.torchbind_constants, g.is_backward, g.is_inference, g.cpp_wrapper, g.aot_mode = {}, False, False, False, False
