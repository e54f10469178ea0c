"""Internal: the folder of one scheduled graph. Each file is written as soon as it is known, in case a pass hangs."""

import platform
import re
from typing import Any

import torch
from torch._inductor import config
from torch._inductor.virtualized import V

from peakfuzz._capture import _collectives, _config, _effects, _folders, _graph
from peakfuzz._suite import Json


class Record:
    def __init__(self, folders: _folders.Folders) -> None:
        lowering = V.graph
        phase = "backward" if lowering.is_backward else "inference" if lowering.is_inference else "forward"
        rank, world_size = _collectives.rank_and_world_size()
        self.is_subgraph = hasattr(lowering, "parent") or lowering.is_const_graph
        self.folder = folders.new(rank, f"{phase}-subgraph" if self.is_subgraph else phase)
        self.problems: list[str] = []
        self._config = _config.snapshot()
        self._name = f"rank{rank}-{self.folder.name}"
        self._fused: list[Any] | None = None
        self._graph: Json | None = None
        compile_id = torch._guards.CompileContext.current_compile_id()
        self._facts: Json = {
            "format": "peakfuzz.compile",
            "version": 1,
            "versions": {
                "torch": str(torch.__version__),
                "torch_git": torch.version.git_version,
                "python": platform.python_version(),
            },
            "rank": rank,
            "world_size": world_size,
            "phase": phase,
            "subgraph": lowering.name if self.is_subgraph else None,
            "frame": getattr(compile_id, "frame_id", None),
            "recompile": getattr(compile_id, "frame_compile_id", None),
            "passes": [],
            "problems": self.problems,
        }

    def before_fusion(self, nodes: list[Any]) -> None:
        self._write_facts()
        _folders.write_json(self.folder / _folders.PRE_FUSION, _graph.graph_of(nodes, f"{self._name}-pre-fusion"))
        self._facts["storage_orders"] = _effects.storage_orders(nodes)

    def after_fusion(self, nodes: list[Any]) -> None:
        """Only the first call counts: that is the graph which the reorder passes start from."""
        if self._fused is None:
            self._fused = list(nodes)
            self._graph = _graph.graph_of(nodes, self._name)
            _folders.write_json(self.folder / _folders.POST_FUSION, self._graph)
            self._facts["undersized_inputs"] = _graph.undersized_inputs(nodes)

    def reordered(self, function: str, order: list[Any]) -> None:
        if function == "reorder_compute_and_comm_for_overlap":
            function = "+".join(map(_config.pass_name, config.reorder_for_compute_comm_overlap_passes))
        if function:
            self._facts["passes"].append({"method": function, "order": [node.get_name() for node in order]})

    def finish(self, scheduler: Any, failure: BaseException | None) -> None:
        try:
            if failure is not None:
                self._facts["error"] = f"{type(failure).__name__}: {failure}"
                return
            self.after_fusion(scheduler.nodes)
            self._facts["order"] = [node.get_name() for node in scheduler.nodes]
            self._facts |= _collectives.describe(scheduler.nodes)
            # Running times are asked for last, since nodes cache them and our asking must not change what a pass sees.
            if self._graph is not None and self._fused and _graph.add_runtimes(self._graph, self._fused):
                _folders.write_json(self.folder / _folders.POST_FUSION, self._graph)
        finally:
            self._fused = self._graph = None  # The nodes would keep their scheduler alive.
            self._write_facts()

    def generated(self, code: str) -> None:
        pairs = re.findall(r"(?m)^ *(\w+) = (?:reinterpret_tensor\()?(\w+)\b.*# reuse$", code)
        self._facts["reuses"] = dict(pairs)
        self._write_facts()

    def _write_facts(self) -> None:
        _folders.write_json(self.folder / _folders.COMPILE, self._facts | self._config)
