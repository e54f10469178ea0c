"""Internal: turns scheduler nodes into a `peakfuzz.graph`, without changing them."""

import contextlib
import math
from collections.abc import Iterator
from typing import Any

from torch._inductor import comms, ir, memory, utils
from torch._inductor.virtualized import V
from torch.utils._ordered_set import OrderedSet

from peakfuzz._capture._collectives import bytes_of, group_of
from peakfuzz._capture._effects import effect_of
from peakfuzz._capture._origin import origin_of
from peakfuzz._suite import Json
from peakfuzz.schedule._real_nodes import node_details, whole_size
from peakfuzz.schedule._settings import Settings, home_of
from peakfuzz.schedule._sizes import stated_sizes

# Estimates that would run kernels or talk to other ranks.
_MEASURING = ("runtime_estimations_mms_benchmark", "runtime_estimations_use_nccl_lib_estimations")


def graph_of(nodes: list[Any], name: str) -> Json:
    settings = Settings()
    with _caches_kept(nodes):
        builder = _Builder(nodes)
        specs = [builder.node(node) for node in nodes]
    graph = {
        "format": "peakfuzz.graph",
        "version": 1,
        "name": name,
        "settings": settings.defaults | settings.fixed,
        "inputs": list(builder.inputs.values()),
        "nodes": specs,
        "outputs": [out for out in dict.fromkeys(V.graph.get_output_names()) if out in builder.storage],
    }
    # Where Inductor's own figures don't follow from the tuples and mutations, they are stated outright.
    implied = stated_sizes(graph)
    for output in (output for spec in specs for output in spec["outputs"]):
        if implied[output["name"]] != builder.sizes[output["name"]]:
            output["size_alloc"], output["size_free"] = builder.sizes[output["name"]]
    return graph


def undersized_inputs(nodes: list[Any]) -> list[Json]:
    """The inputs that Inductor's estimate takes for smaller than they are, since it goes by their last read."""
    with _caches_kept(nodes):
        freeable = memory.get_freeable_input_buf(nodes, OrderedSet(V.graph.graph_inputs))
    sizes = [(name, whole_size(name), int(buffer.mpi_buffer.size_free)) for name, buffer in freeable.items()]
    return [{"name": name, "size": size, "assumed": assumed} for name, size, assumed in sizes if assumed < size]


def add_runtimes(graph: Json, nodes: list[Any]) -> bool:
    """Returns whether any node has one. On a CPU, none has."""
    # The release that began to estimate in milliseconds also brought this override.
    to_nanoseconds = 1e6 if hasattr(nodes[0], "override_estimated_runtime") else 1.0
    with contextlib.ExitStack() as stack:
        stack.enter_context(_caches_kept(nodes))
        for setting in _MEASURING:
            if (home := home_of(setting)) is not None and getattr(home, setting):
                stack.enter_context(home.patch({setting: False}))
        for spec, node in zip(graph["nodes"], nodes, strict=True):
            runtime = float(comms.estimate_op_runtime(node)) * to_nanoseconds if node.get_outputs() else 0.0
            if 0 < runtime < math.inf:
                spec["runtime_ns"] = runtime
    return any("runtime_ns" in spec for spec in graph["nodes"])


@contextlib.contextmanager
def _caches_kept(nodes: list[Any]) -> Iterator[None]:
    """Nodes cache many answers. This drops those that we caused, so that the compile computes its own later."""
    states = [(part, dict(vars(part))) for node in nodes for part in (node, *node.get_nodes())]
    try:
        yield
    finally:
        for part, state in states:
            for added in vars(part).keys() - state.keys():
                del vars(part)[added]


def _kind(node: Any) -> str:
    if utils.contains_collective(node):
        is_async = getattr(comms, "contains_async_collective", utils.contains_collective)
        return "collective" if is_async(node) else "sync_collective"
    if utils.contains_wait(node):
        return "wait"
    return "gemm" if hasattr(comms, "contains_gemm_like") and comms.contains_gemm_like(node) else "compute"


class _Builder:
    """Takes the nodes in their order."""

    def __init__(self, nodes: list[Any]) -> None:
        self._lowering = V.graph
        self._freeable = memory.get_freeable_input_buf(nodes, OrderedSet(V.graph.graph_inputs))
        sizes = memory.compute_size_for_scheduler_buffer(V.graph.scheduler.name_to_buf)
        self.sizes = {name: (int(allocated), int(freed)) for name, (allocated, freed) in sizes.items()}
        self.inputs: dict[str, Json] = {}
        self.storage: dict[str, str] = {}  # The storage behind each name so far.
        self._tuples: set[str] = set()

    def node(self, node: Any) -> Json:
        deps = [dep for dep in node.read_writes.reads if dep.name in self._lowering.graph_inputs]
        for dep in deps:
            self._add_input(dep.name)
        deps += [dep for dep in node.unmet_dependencies if dep.name in self.storage]
        reads = dict.fromkeys(dep.name for dep in deps if not getattr(dep, "is_fake", False))
        earlier = {self.storage[name] for name in reads}
        outputs = [self._output(buffer, earlier) for buffer in node.get_outputs()]
        spec = {"name": node.get_name(), "kind": _kind(node), "reads": list(reads)}
        spec |= node_details(node, spec)
        if after := list(dict.fromkeys(dep.name for dep in deps if dep.name not in reads)):
            spec["after"] = after
        if utils.contains_collective(node) and (group := group_of(node)) is not None:
            spec["group"] = group
        if spec["kind"] in ("compute", "gemm") and outputs and (effect := effect_of(node)):
            spec["effect"] = effect
        spec["outputs"] = outputs
        if origin := origin_of(node):
            spec["origin"] = origin
        return spec

    def _add_input(self, name: str) -> None:
        if name not in self.storage:
            # Inductor's own figure for a freeable input is only the size of its last read.
            freeable = name in self._freeable
            size = whole_size(name) if freeable else bytes_of(self._lowering.graph_inputs_original.get(name))
            self.inputs[name] = {"name": name, "size": size, "freeable": freeable}
            self.storage[name] = name

    def _output(self, buffer: Any, held: set[str]) -> Json:
        """`held` has the storage that the node reads or has made."""
        name = buffer.get_name()
        output: Json = {"name": name}
        target = self._lowering.scheduler.mutation_real_name.get(name)
        if target is not None and target not in self.sizes:
            self._add_input(target)  # It may be only overwritten, or a constant.
        if target in self.inputs or self.storage.get(target) in held:
            output["mutates"] = target
        elif isinstance(buffer.node.layout, ir.MultiOutputLayout):
            output["tuple"] = True
            self._tuples.add(name)
        else:
            output["size"] = self.sizes[name][1]
        if isinstance(buffer.node, ir.MultiOutput) and "mutates" not in output:
            parent = buffer.node.inputs[0].get_name()
            if parent in self._tuples and parent in held:
                output["member_of"] = parent
        self.storage[name] = self.storage[target] if "mutates" in output else name
        held.add(self.storage[name])
        return output
