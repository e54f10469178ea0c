"""Internal: stand-ins for the operations that a script defined, good enough to compile its graph but not to run it."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Any

import torch
from torch.utils import _pytree as pytree

from peakfuzz._suite import Json


def _calls(graph: Any) -> Iterator[tuple[Any, Any]]:
    """Each node with its operation, which a wrapper such as auto_functionalized takes as an argument."""
    for module in graph.modules():
        for node in module.graph.nodes if isinstance(module, torch.fx.GraphModule) else ():
            for operation in (node.target, *node.args):
                if isinstance(operation, torch._ops.OpOverload) and operation.namespace not in ("aten", "prims"):
                    yield node, operation


def describe(graph: Any) -> list[Json]:
    return [
        {"schema": str(operation._schema), "tags": [tag.name for tag in operation.tags]}
        for operation in dict.fromkeys(operation for _, operation in _calls(graph))
    ]


def _signature(arguments: Any) -> str:
    leaves = pytree.tree_leaves(arguments)
    return str([(leaf.shape, leaf.dtype) if isinstance(leaf, torch.Tensor) else leaf for leaf in leaves])


def _tensors(values: Any) -> list[Any]:
    return [leaf for leaf in pytree.tree_leaves(values) if isinstance(leaf, torch.Tensor)]


class StandIns:
    """While entered, defines each described operation that this process lacks."""

    def __init__(self, described: list[Json]) -> None:
        self._described = described
        self._libraries: list[Any] = []
        self._seen: dict[str, list[tuple[Any, Any]]] = {}  # The arguments and the result of each call, by schema.

    def __enter__(self) -> StandIns:
        for entry in self._described:
            namespace, _, schema = entry["schema"].partition("::")
            name = schema.partition("(")[0]
            packet, _, overload = name.partition(".")
            if hasattr(getattr(getattr(torch.ops, namespace), packet, None), overload or "default"):
                continue
            library = torch.library.Library(namespace, "FRAGMENT")
            self._libraries.append(library)
            library.define(schema, tags=[getattr(torch.Tag, tag) for tag in entry["tags"]])
            calls = self._seen.setdefault(entry["schema"], [])
            torch.library.register_fake(f"{namespace}::{name}", functools.partial(_result_like, calls), lib=library)
        return self

    def __exit__(self, *_error: object) -> None:
        for library in self._libraries:
            library._destroy()

    def learn_results(self, graph: Any) -> None:
        for node, operation in _calls(graph):
            if (calls := self._seen.get(str(operation._schema))) is not None:
                arguments = torch.fx.node.map_arg((node.args, node.kwargs), lambda source: source.meta.get("val"))
                result, count = node.meta.get("val"), len(operation._schema.returns)
                if node.target is not operation:  # The wrapper returns the mutated arguments too.
                    result = None if count == 0 else result[0] if count == 1 else result[:count]
                calls.append((arguments, result))


def _result_like(calls: list[tuple[Any, Any]], *args: Any, **kwargs: Any) -> Any:
    """What the saved call with such arguments returned: new tensors, or views of the same arguments."""
    shapes = _signature(_tensors((args, kwargs)))
    alike = [call for call in calls if _signature(_tensors(call[0])) == shapes] or calls
    arguments, result = next((call for call in alike if _signature(call[0]) == _signature((args, kwargs))), alike[0])
    pairs = list(zip(_tensors(arguments), _tensors((args, kwargs)), strict=False))

    def like(saved: Any) -> Any:
        for then, now in pairs:
            if then.untyped_storage()._cdata == saved.untyped_storage()._cdata:
                return now.as_strided(saved.shape, saved.stride(), saved.storage_offset())
        return torch.empty_strided(saved.shape, saved.stride(), dtype=saved.dtype, device=saved.device)

    return pytree.tree_map_only(torch.Tensor, like, result)
