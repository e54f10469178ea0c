"""Internal: runs a user's pass on the scheduler nodes that PyTorch's own passes get."""

import sys
from collections.abc import Callable
from typing import Any

import torch
from torch.utils._ordered_set import OrderedSet

from peakfuzz._suite import Json
from peakfuzz.schedule._case import Case, is_stand_in
from peakfuzz.schedule._edges import guards_are_fake
from peakfuzz.schedule._settings import Settings


class InductorPass:
    """Constructing this changes PyTorch's modules, so it belongs in a worker's process."""

    is_stand_in = staticmethod(is_stand_in)

    def __init__(self, function: Callable[..., Any], arguments: int) -> None:
        self._function = function
        self._arguments = arguments
        self._settings = Settings()
        sys.setrecursionlimit(max(sys.getrecursionlimit(), 2000))  # As in a real compile.

    def describe(self, hello: Json) -> None:
        hello.update(name="torch", version=str(torch.__version__))
        hello.update(settings=self._settings.defaults, fixed_settings=self._settings.fixed)
        # A pass is not to blame for ignoring a kind of edge that this release never shows it.
        hello["methods"][0]["guards_as_reads"] = not guards_are_fake()

    def answer(self, request: Json) -> Json:
        self._settings.apply(request.get("settings") or {})
        # An `after` edge on an input or a partial read of one upsets the estimators, which is not the pass's fault.
        inputs = {item["name"] for item in request["graph"].get("inputs", [])}
        for node in request["graph"]["nodes"]:
            node["after"] = [name for name in node.get("after", []) if name not in inputs]
            if sizes := node.get("read_sizes"):
                node["read_sizes"] = {name: size for name, size in sizes.items() if name not in inputs}
        case = Case(request["graph"])
        with case as staged:
            nodes, graph = list(staged.nodes), staged.graph
            rest = {
                1: (),
                4: (staged.freeable, staged.buffers, staged.outputs),
                5: (staged.buffers, graph.scheduler.name_to_fused_node, OrderedSet(graph.graph_inputs), staged.outputs),
            }
            return {"order": case.order(self._function(nodes, *rest[self._arguments]))}
