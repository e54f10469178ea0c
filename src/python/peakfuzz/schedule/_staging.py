"""Internal: turns a graph into real scheduler nodes over stand-in IR.

Every repro.py quotes these definitions, so they stay short. The fields that PyTorch's own passes do without are in
`_ir_fields`.
"""

import contextlib
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

import sympy
import torch
from torch._inductor import comms, ir, memory, scheduler
from torch._inductor.dependencies import ReadWrites, StarDep, WeakDep
from torch._inductor.graph import GraphLowering
from torch._inductor.sizevars import SizeVarAllocator
from torch._inductor.virtualized import V
from torch.utils._ordered_set import OrderedSet

CPU = torch.device("cpu")
SIZEVARS = SizeVarAllocator()
KERNELS = {
    "compute": (ir.ExternKernel, "compute"),
    "gemm": (ir.ExternKernelOut, "extern_kernels.mm"),
    "collective": (ir._CollectiveKernel, "torch.ops._c10d_functional.all_gather_into_tensor.default"),
    "sync_collective": (ir._CollectiveKernel, "torch.ops._dtensor.shard_dim_alltoall.default"),
    "wait": (ir._WaitKernel, "torch.ops._c10d_functional.wait_tensor.default"),
}


def bare(cls: Any, **fields: Any) -> Any:
    instance = object.__new__(cls)
    instance.__dict__ = fields
    return instance


def make_buffer(name: str, spec: Any, cls: Any = ir.Buffer) -> Any:
    if "mutates" in spec:
        return bare(ir.MutationOutput, name=name, layout=ir.NoneLayout(device=CPU))
    layout = ir.FixedLayout(CPU, torch.uint8, [sympy.Integer(spec.get("size", 0))], [sympy.S.One])
    cls = ir.MultiOutput if "member_of" in spec else cls
    return bare(cls, name=name, layout=ir.MultiOutputLayout(device=CPU) if spec.get("tuple") else layout)


def make_node(owner: Any, spec: Any, names: dict[str, str]) -> Any:
    outputs = [make_buffer(names[out["name"]], out) for out in spec.get("outputs", [])]
    first, weak = outputs[0].name if outputs else "", spec.get("weak_reads", [])
    reads = OrderedSet(WeakDep(names[n], first) if n in weak else StarDep(names[n]) for n in spec.get("reads", []))
    reads.update(WeakDep(names[name], first, True) for name in spec.get("after", []))  # Fake: they keep nothing alive.
    read_writes = ReadWrites(reads, OrderedSet(StarDep(out.name) for out in outputs), OrderedSet())
    cls, kernel = KERNELS[spec.get("kind", "compute")]
    op = bare(cls, name=spec["name"], operation_name=spec["name"], python_kernel_name=kernel, op_overload=None)
    op.layout, op.get_outputs, op.get_read_writes = ir.NoneLayout(device=CPU), outputs.copy, lambda: read_writes
    node = scheduler.ExternKernelSchedulerNode(owner, op)
    node.override_estimated_runtime = float(spec.get("runtime_ns", 0))
    return node


def stage(graph: Any) -> Any:
    """Real scheduler nodes over stand-in IR. The result's `graph` belongs in `V.graph`."""
    specs = [out for node in graph["nodes"] for out in node.get("outputs", [])]
    # Inductor tells by its prefix whether an input may be freed.
    names = {i["name"]: ("saved_" if i.get("freeable", True) else "arg_") + i["name"] for i in graph.get("inputs", [])}
    inputs = {names[i["name"]]: make_buffer(names[i["name"]], i, ir.InputBuffer) for i in graph.get("inputs", [])}
    names |= {out["name"]: "buf_" + out["name"] for out in specs}
    s = bare(scheduler.Scheduler, available_buffer_names=OrderedSet(inputs), mutation_real_name={})
    s.nodes = [make_node(s, spec, names) for spec in graph["nodes"]]
    s.name_to_fused_node = {node.get_name(): node for node in s.nodes}
    s.name_to_buf = {buf.get_name(): buf for node in s.nodes for buf in node.get_outputs()}
    # A read keeps only a mutation's real name alive, so a mutation that frees bytes of its own must be a real name.
    owners = {names[out["name"]] for out in specs if out.get("size_free")}
    for name, old in [(names[out["name"]], names[out["mutates"]]) for out in specs if "mutates" in out]:
        s.mutation_real_name[name] = old if old in owners else s.mutation_real_name.get(old, old)
    for node in s.nodes:
        for dep in node.unmet_dependencies:
            s.name_to_buf[dep.name].users.append(scheduler.NodeUser(node, is_weak=isinstance(dep, WeakDep)))
    for buf in s.name_to_buf.values():
        buf.set_users(buf.users)
    s.compute_ancestors()
    outputs = OrderedSet(names[name] for name in graph.get("outputs", []))
    g = bare(GraphLowering, name=None, scheduler=s, sizevars=SIZEVARS, graph_inputs=inputs, constants={})
    g.name_to_buffer, g.dep_size_hint_cache = {name: buf.node for name, buf in s.name_to_buf.items()}, {}
    g.get_output_names = lambda: list(outputs)
    return SimpleNamespace(graph=g, nodes=s.nodes, buffers=s.name_to_buf, names=names, outputs=outputs)


def plan(case: Any) -> None:
    """Gives the nodes and buffers their memory planning info, as the scheduler does before it reorders."""
    case.freeable = memory.get_freeable_input_buf(case.nodes, OrderedSet(V.graph.graph_inputs))
    memory.assign_memory_planning_info_for_scheduler_buffers(case.nodes, case.buffers)
    fused = V.graph.scheduler.name_to_fused_node
    memory.assign_memory_planning_info_for_scheduler_nodes(case.nodes, fused, case.buffers, case.freeable)


@contextlib.contextmanager
def staged(graph: Any) -> Iterator[Any]:
    case = stage(graph)
    with V.set_graph_handler(case.graph):
        plan(case)
        yield case


def call_lpmf(case: Any, _method: str) -> Any:
    return memory.topological_sort_lpmf(list(case.nodes), case.freeable, case.buffers, case.outputs)


def call_sort(case: Any, method: str) -> Any:
    return getattr(memory, "topological_sort_" + method)(list(case.nodes))


def call_best_of(case: Any, _method: str) -> Any:
    fused, inputs = V.graph.scheduler.name_to_fused_node, OrderedSet(V.graph.graph_inputs)
    return memory.reorder_for_peak_memory(list(case.nodes), case.buffers, fused, inputs, case.outputs)


def call_comms(case: Any, method: str) -> Any:
    return getattr(comms, method)(list(case.nodes))
