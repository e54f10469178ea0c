"""Internal: one staged graph, shared by the requests that follow without any of them seeing another's changes."""

import contextlib
import ctypes
import gc
from typing import Any

from torch._inductor import ir, scheduler
from torch._inductor.graph import GraphLowering
from torch._inductor.virtualized import V

from peakfuzz._suite import Json
from peakfuzz.schedule._edges import draw_edges
from peakfuzz.schedule._ir_fields import fill_ir_fields, override_sizes
from peakfuzz.schedule._staging import plan, stage

# Holds `V.graph` from one request to the next, since setting it costs as much as a short pass.
_graph_scope = contextlib.ExitStack()


def is_stand_in(value: object) -> bool:
    return isinstance(value, (ir.IRNode, GraphLowering, scheduler.Scheduler))


def release_memory() -> None:
    """Frees the cases that nothing holds any more.

    A long chain has millions of ancestors in a few thousand sets. The collector goes by the number of objects, so it
    would let gigabytes of them pile up, and glibc keeps what is freed below the top of its heap.
    """
    _graph_scope.close()
    gc.collect()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


class Case:
    """Use as a context manager, which gives the staged graph as if it were new."""

    def __init__(self, graph: Json, inductor_draws: bool = True) -> None:
        self.staged = stage(graph)
        fill_ir_fields(self.staged, graph)
        if inductor_draws and any(node.get("after") or node.get("weak_reads") for node in graph["nodes"]):
            with V.set_graph_handler(self.staged.graph):
                draw_edges(self.staged, graph)
        self.names: list[str] = [node["name"] for node in graph["nodes"]]
        self.name_of = dict(zip(self.staged.nodes, self.names, strict=True))
        self._sizes = override_sizes(self.staged, graph)
        self._live: list[Any] = []
        self._saved: list[Any] = []

    def __enter__(self) -> Any:
        if V.graph is not self.staged.graph:
            _graph_scope.close()
            _graph_scope.enter_context(V.set_graph_handler(self.staged.graph))
        self._sizes.__enter__()
        try:
            if not self._live:
                plan(self.staged)
                self._live = _containers(self.staged)
                self._saved = [container.copy() for container in self._live]
            elif self._live != self._saved:  # One comparison in C, where staging afresh would cost 20 times as much.
                self.restore()
        except BaseException:
            self.__exit__()
            raise
        return self.staged

    def __exit__(self, *_exception: object) -> None:
        self._sizes.__exit__(None, None, None)

    def restore(self) -> None:
        for live, saved in zip(self._live, self._saved, strict=True):
            if isinstance(live, list):
                live[:] = saved
            else:
                live.clear()
                live.update(saved)

    def order(self, result: Any) -> list[str]:
        """The names of what a pass returned. Anything that is not one of our nodes gets a name that none has."""
        try:
            return (
                [self.name_of[node] for node in result] if isinstance(result, list) else self._names_of_anything(result)
            )
        except (KeyError, TypeError):
            return self._names_of_anything(result)

    def _names_of_anything(self, result: Any) -> list[str]:
        names = []
        for item in result if hasattr(result, "__iter__") else [result]:
            if isinstance(item, scheduler.GroupedSchedulerNode):  # The scheduler unpacks these afterwards.
                names += self._names_of_anything(item.snodes)
            elif isinstance(item, scheduler.BaseSchedulerNode) and item in self.name_of:
                names.append(self.name_of[item])
            else:
                name = f"<foreign {type(item).__name__}>"
                while name in self.names:
                    name += "'"
                names.append(name)
        return names


def _containers(staged: Any) -> list[Any]:
    """Every dict and list through which a pass could change the staged graph."""
    graph, owner = staged.graph, staged.graph.scheduler
    objects = [graph, owner]
    sets = [staged.outputs, owner.available_buffer_names]
    plain = [staged.nodes, staged.buffers, staged.freeable, graph.graph_inputs]
    plain += (owner.name_to_fused_node, owner.mutation_real_name)
    for node in staged.nodes:
        info = node.mpi_node
        # These two cache their answers, and a cache that appeared later would look like a change.
        sets += (node.get_buffer_names(), node.get_operation_names())
        sets += (node.unmet_dependencies, node.read_writes.reads, node.read_writes.writes, node.ancestors)
        sets += (node.last_usage, info.pred_buffers, info.pred_nodes, info.succ_nodes)
        objects += (node, node.node, node.read_writes, info)
        plain.append(node.outputs)
    for buffer in staged.buffers.values():
        objects.append(buffer.node)
        plain.append(buffer.users)
    for buffer in (*staged.buffers.values(), *staged.freeable.values()):
        info = buffer.mpi_buffer
        objects += (buffer, info)
        sets += (info.succ_nodes, getattr(info, "succ_nodes_for_ordering", info.succ_nodes))
    return [*plain, *map(vars, objects), *[members._dict for members in sets]]
