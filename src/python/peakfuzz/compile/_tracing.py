"""Internal: gives the graph that Dynamo would give for straight-line code, in a fiftieth of its time."""

import inspect
from types import ModuleType
from typing import Any

import torch
from torch._library.custom_ops import CustomOpDef
from torch.fx._lazy_graph_module import _LazyGraphModule
from torch.fx.proxy import GraphAppendingTracer

from peakfuzz.compile._case import Case


class _Recorded:
    """Stands for a module or a function. Unlike `symbolic_trace`, it also records a call that is given no tensor."""

    def __init__(self, real: Any, tracer: Any) -> None:
        self._real = real._opoverload if isinstance(real, CustomOpDef) else real
        self._tracer = tracer

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._real, name)
        return _Recorded(value, self._tracer) if callable(value) or isinstance(value, ModuleType) else value

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._tracer.create_proxy("call_function", self._real, args, kwargs)


def graph_of(case: Case) -> tuple[Any, list[int]]:
    """Also gives, for each input of the graph, its position among the program's."""
    graph = torch.fx.Graph()
    tracer = GraphAppendingTracer(graph)
    program = case.load(lambda real: _Recorded(real, tracer))["program"]
    inputs = [graph.placeholder(name) for name in inspect.getargs(program.__code__)[0]]
    results = program(*(torch.fx.Proxy(node, tracer) for node in inputs))
    graph.output(tuple(result.node for result in results))
    # Dynamo lists the inputs by their first use, and inputs that were written are copied back in that order.
    used = list(dict.fromkeys(read for node in graph.nodes for read in node.all_input_nodes if read in inputs))
    first_operation = next(node for node in graph.nodes if node.op != "placeholder")
    for node in inputs:
        if node not in used:
            graph.erase_node(node)
    for node in used:
        first_operation.prepend(node)
    return _LazyGraphModule(torch.nn.Module(), graph), [inputs.index(node) for node in used]
