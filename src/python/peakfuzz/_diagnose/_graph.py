"""Internal: a graph as Dynamo gave it to Inductor, with the state that its compile and its call depend on."""

import collections
import contextlib
import functools
import json
import re
from typing import Any

import torch
from torch._inductor import config

from peakfuzz._capture._collectives import rank_and_world_size
from peakfuzz._suite import Json

_CONFIGS = {"torch._inductor.config": config, "torch._functorch.config": torch._functorch.config}
_TRACING = ("capture_scalar_outputs", "capture_dynamic_output_shape_ops")
_parts: collections.Counter[tuple[int, int]] = collections.Counter()  # DDP splits a graph at its buckets.


class Graph:
    def __init__(
        self,
        model_: Any,
        example_inputs_: Any,
        inner_compile: Any = None,
        config_patches: Any = None,
        *_: Any,
        **__: Any,
    ) -> None:
        """Takes the arguments of `compile_fx`. The nodes are copied, since the compile rewrites them."""
        self._root, self._nodes = model_, torch.fx.Graph()
        self._nodes.output(self._nodes.graph_copy(model_.graph, {}))
        self.examples = [x.node.hint if isinstance(x, torch.SymInt) else x for x in example_inputs_]
        self.has_symbols = any(isinstance(n.meta.get("example_value"), torch.SymInt) for n in self._nodes.nodes)
        self.options: Json = dict(config_patches or {})
        self.rank, self.world_size = rank_and_world_size()
        compile_id = torch._guards.CompileContext.current_compile_id()
        self.frame = getattr(compile_id, "frame_id", None) or 0
        self.recompile = getattr(compile_id, "frame_compile_id", None) or 0
        self.compile_seconds = 0.0
        self._part = 0

    @functools.cached_property
    def module(self) -> Any:
        return torch.fx.GraphModule(self._root, self._nodes)

    @property
    def operations(self) -> list[Any]:
        return [node for node in self._nodes.nodes if node.op.startswith("call_")]

    def count_as_judged(self) -> None:
        _parts[self.frame, self.recompile] += 1
        self._part = _parts[self.frame, self.recompile]

    @property
    def name(self) -> str:
        part, rank = f" part {self._part}" * (self._part > 1), f" of rank {self.rank}" * (self.world_size > 1)
        return f"graph {self.frame}/{self.recompile}{part}{rank}"

    def in_users_words(self, sentence: str) -> str:
        """Puts a name such as self.head.weight, which Dynamo spells L_self_modules_head_parameters_weight_, for x3."""
        targets = [str(node.target) for node in self._nodes.find_nodes(op="placeholder")]
        names = [re.sub("_(modules|parameters|buffers)_", ".", re.sub("^[LG]_|_$", "", name)) for name in targets]
        return re.sub(r"\bx(\d+)\b", lambda found: names[int(found[1])], sentence)

    def setting(self, name: str) -> Any:
        return self.options.get(name, getattr(config, name, None))

    def changed_settings(self) -> dict[str, Json]:
        """By module, those that are not at their default and that a script can spell."""
        changed: dict[str, Json] = {
            "torch._dynamo.config": {n: True for n in _TRACING if getattr(torch._dynamo.config, n)}
        }
        for home, module in _CONFIGS.items():
            values = {name: getattr(module, name) for name, entry in module._config.items() if not entry.alias}
            changed[home] = {}
            for name, value in (values | (self.options if module is config else {})).items():
                with contextlib.suppress(TypeError, ValueError):
                    is_ours = name.startswith(("compile_threads", "trace.")) or "cache" in name
                    if json.loads(json.dumps(value)) == value != module._config[name].default and not is_ours:
                        changed[home][name] = value
        return changed
