"""Internal: has Inductor's own dependency analysis draw the edges that only order two nodes. Repro scripts quote these.

The oracle judges by the case's edges, so the case still says which nodes are joined and what stays alive. Inductor says
what each such edge is: its class, its fields, and whether there is one at all. An edge that no compile would draw, such
as a guard where nothing is written, is a copy of one that Inductor drew for the same purpose.
"""

import collections
import contextlib
import copy
import functools
from collections.abc import Iterator
from typing import Any

from torch._inductor import comms, ir, scheduler
from torch._inductor.dependencies import WeakDep
from torch._inductor.virtualized import V
from torch.utils._ordered_set import OrderedSet

from peakfuzz.schedule._ir_fields import fill_dependency_fields, fill_ir_fields
from peakfuzz.schedule._staging import CPU, bare, plan, stage

# Two collectives, and a write after a read.
SAMPLE: Any = {
    "inputs": [{"name": "x"}, {"name": "y"}],
    "nodes": [
        {"name": "first", "kind": "collective", "reads": ["y"], "outputs": [{"name": "c"}]},
        {"name": "second", "kind": "collective", "reads": ["y"], "outputs": [{"name": "d"}]},
        {"name": "read", "reads": ["x"], "outputs": [{"name": "r"}]},
        {"name": "write", "reads": ["x"], "outputs": [{"name": "w", "mutates": "x"}]},
    ],
}


def analyse_dependencies(case: Any) -> None:
    """Takes away the edges that only order nodes, and runs the steps by which a compile adds them."""
    s = case.graph.scheduler
    for node in case.nodes:
        stated = OrderedSet(dep for dep in node.read_writes.reads if isinstance(dep, WeakDep))
        if stated:
            node.set_read_writes(node.read_writes.remove_reads(stated))
    s.mutation_real_name, s.mutation_renames = {}, {}
    comms.decide_global_ordering_of_comms(case.nodes, case.buffers, s.name_to_fused_node)
    s.compute_dependencies()


@contextlib.contextmanager
def staged_with_inductors_edges(graph: Any) -> Iterator[Any]:
    case = stage(graph)
    fill_dependency_fields(case, graph)
    with V.set_graph_handler(case.graph):
        analyse_dependencies(case)
        case.graph.scheduler.compute_ancestors()
        plan(case)
        yield case


@functools.cache
def sample_edges() -> tuple[list[Any], list[Any]]:
    """What Inductor draws to guard a value, and to chain two collectives."""
    case = stage(SAMPLE)
    fill_ir_fields(case, SAMPLE)
    with V.set_graph_handler(case.graph):
        analyse_dependencies(case)
    return list(case.nodes[3].unmet_dependencies), list(case.nodes[1].unmet_dependencies)


def guards_are_fake() -> bool:
    return all(getattr(dep, "is_fake", False) for dep in sample_edges()[0])


def storages(graph: Any) -> dict[str, str]:
    """The buffer that first held each name's storage."""
    storage = {spec["name"]: spec["name"] for spec in graph.get("inputs", [])}
    for out in (out for node in graph["nodes"] for out in node.get("outputs", [])):
        storage[out["name"]] = storage[out["mutates"]] if "mutates" in out else out["name"]
    return storage


def ordering_edges(graph: Any) -> Iterator[tuple[int, int, str, bool, bool]]:
    """Each edge's two steps and its buffer, whether it only chains collectives, and whether a compile would draw it."""
    storage = storages(graph)
    maker = {out["name"]: step for step, node in enumerate(graph["nodes"]) for out in node.get("outputs", [])}
    touched: list[set[str]] = []  # The storages that each step reads or makes.
    chained: set[str] = set()  # Those that the latest collective makes.
    readers: dict[str, set[int]] = collections.defaultdict(set)  # Of each storage, since it was last written.
    for step, node in enumerate(graph["nodes"]):
        weak, outputs = node.get("weak_reads", []), node.get("outputs", [])
        is_collective = node.get("kind", "").endswith("collective")
        written = {storage[out["name"]] for out in outputs if "mutates" in out}
        for name in [name for name in (*weak, *node.get("after", [])) if name in maker]:
            earlier = maker[name]
            communicates = graph["nodes"][earlier].get("kind", "").endswith(("collective", "wait"))
            if is_collective and communicates and name not in weak and not touched[earlier] & written:
                yield earlier, step, name, True, storage[name] in chained
            else:
                yield earlier, step, name, False, any(earlier in readers[target] for target in written)
        for name in set(node.get("reads", [])) - set(weak):
            readers[storage[name]].add(step)
        for target in written:
            readers[target].clear()
        made = {storage[out["name"]] for out in outputs}
        touched.append(made | {storage[name] for name in node.get("reads", [])})
        chained = made if is_collective else chained


def drawn_dependencies(case: Any) -> list[Any]:
    """Each node's dependencies as a compile would have them. The staged graph is left as it was."""
    s = case.graph.scheduler
    read_writes, users = [node.read_writes for node in case.nodes], [buf.users for buf in case.buffers.values()]
    renames = s.mutation_real_name, s.mutation_renames
    analyse_dependencies(case)
    drawn = [node.unmet_dependencies for node in case.nodes]
    s.mutation_real_name, s.mutation_renames = renames
    for node, stated in zip(case.nodes, read_writes, strict=True):
        if node.read_writes is not stated:
            node.set_read_writes(stated)
    for buf, stated in zip(case.buffers.values(), users, strict=True):
        buf.users = stated
    return drawn


def draw_edges(case: Any, graph: Any) -> None:
    """Replaces each staged edge that only orders two nodes by what Inductor draws for it. `V.graph` must be set."""
    edges = list(ordering_edges(graph))
    # Inductor's analysis needs outputs, which every real node has.
    can_analyse = edges and all(node.outputs for node in case.nodes)
    drawn = drawn_dependencies(case) if can_analyse else []
    storage = {case.names[name]: first for name, first in storages(graph).items()}
    replaced: dict[int, dict[Any, Any]] = collections.defaultdict(dict)
    for earlier, later, name, chains, is_due in edges:
        node, staged = case.nodes[later], case.names[name]
        is_weak = name in graph["nodes"][later].get("weak_reads", [])
        stated = WeakDep(staged, node.outputs[0].get_name() if node.outputs else "", not is_weak)
        deps = [changed(dep, mutating_buf=stated.mutating_buf) for dep in sample_edges()[chains]] or [stated]
        if is_due and drawn:
            # Inductor names a buffer by its latest write.
            found = [dep for dep in drawn[later] if storage[dep.name] == storage[staged]]
            deps = [dep for dep in found if isinstance(dep, WeakDep)] or found or deps * is_weak
        replaced[later][stated] = [as_stated(dep, stated, chains, case.nodes[earlier]) for dep in deps]
    for step, by_edge in replaced.items():
        node = case.nodes[step]
        reads = [by_edge.get(dep, [dep]) for dep in node.read_writes.reads]
        node.set_read_writes(changed(node.read_writes, reads=OrderedSet(dep for deps in reads for dep in deps)))
    if not all(deps for by_edge in replaced.values() for deps in by_edge.values()):
        case.graph.scheduler.compute_ancestors()


def as_stated(dep: Any, stated: Any, chains: bool, earlier: Any) -> Any:
    """Inductor's dependency, changed so that it keeps alive just what the stated edge does."""
    # Where no guard is fake, the passes that skip fake edges get their guards as weak reads instead.
    may_be_fake = isinstance(dep, WeakDep) and (dep.is_fake or not (chains or guards_are_fake()))
    if may_be_fake or not stated.is_fake:
        return changed(dep, name=stated.name, is_fake=stated.is_fake)
    # A real dependency keeps its buffer alive, so it gets one that holds nothing.
    s, name = earlier.scheduler, "token_" + earlier.get_name()
    if name not in s.name_to_buf:
        V.graph.name_to_buffer[name] = bare(ir.Buffer, name=name, layout=ir.NoneLayout(device=CPU))
        token = scheduler.SchedulerBuffer(scheduler=s, node=V.graph.name_to_buffer[name], defining_op=earlier)
        s.name_to_buf[name] = earlier.outputs_by_name[name] = token
        earlier.outputs.append(token)
        earlier.get_buffer_names().add(name)
    return changed(dep, name=name)


def changed(original: Any, **fields: Any) -> Any:
    """A copy that keeps its class, and any mark that a patch gave it."""
    result = copy.copy(original)
    vars(result).update({name: value for name, value in fields.items() if name in vars(result)})
    return result
