"""Internal: turns fake tensors into the figures of a reply. Symbols get numbers, so that the checks need no algebra."""

import itertools
from collections.abc import Iterator
from typing import Any

import sympy
import torch

from peakfuzz._suite import Json

_UNKNOWN_SIZE = 97  # What the native rules take for a size that depends on data.

Sizes = dict[Any, Any]  # A number for each symbol.


def describe(values: dict[str, Any], sizes: Sizes) -> Json:
    storages: dict[int, int] = {}

    def number(size: Any) -> int:
        if isinstance(size, int):
            return size
        expression = size.node.expr
        for symbol in sorted(expression.free_symbols - sizes.keys(), key=str):
            sizes[symbol] = sympy.Integer(1000 + len(sizes))  # No node makes it, so it equals no other size.
        return int(expression.xreplace(sizes))

    def figures(value: Any) -> Any:
        if not isinstance(value, torch.Tensor):
            return [figures(item) for item in value] if isinstance(value, (list, tuple)) else None
        return {
            "dtype": str(value.dtype).removeprefix("torch."),
            "device": value.device.type,
            "shape": [number(size) for size in value.shape],
            "strides": [number(stride) for stride in value.stride()],
            "offset": number(value.storage_offset()),
            "storage": storages.setdefault(value.untyped_storage()._cdata, len(storages)),
        }

    return {name: figures(value) for name, value in values.items()}


def example_sizes(inputs: list[Any]) -> Sizes:
    """The sizes from which the inputs' symbols were made."""
    figures = [figure for x in inputs for figure in (*x.shape, *x.stride(), x.storage_offset())]
    nodes = [figure.node for figure in figures if isinstance(figure, torch.SymInt)]
    return {node._expr: sympy.Integer(node.hint) for node in nodes if node._expr.is_Symbol}


def data_dependent_sizes(makers: list[str], full: dict[str, Any], kept: dict[str, Any]) -> Sizes:
    """Each propagation makes symbols of its own. Those that one node holds stand for the same size."""
    sizes: Sizes = {}
    for number, name in zip(itertools.count(_UNKNOWN_SIZE), makers):
        value = sympy.Integer(number)
        for tensor in (full[name], kept[name]):
            for size in getattr(tensor, "shape", ()):
                if isinstance(size, torch.SymInt) and size.node.expr.is_Symbol:
                    value = sizes.setdefault(size.node.expr, value)
    return sizes


def other_sizes(example: Sizes, shape_env: Any) -> Iterator[Sizes]:
    """Sizes for which the same graph would run. Metadata may be right for the example and wrong for these."""
    tries = [{symbol: 2 * size for symbol, size in example.items()}]
    tries += [example | {symbol: size + 1} for symbol, size in example.items()]
    for sizes in tries if example else ():
        in_range = all(size <= shape_env.var_to_range[symbol].upper for symbol, size in sizes.items())
        if in_range and all(guard.expr.xreplace(sizes) == sympy.true for guard in shape_env.guards):
            yield sizes
