"""Internal: the operations that a pass's code names. Like a fuzzer's dictionary, they steer the generator."""

import functools
import sys
from collections.abc import Iterator
from types import FunctionType, MethodType, ModuleType
from typing import Any

import torch

from peakfuzz._hooks import nested_code

_MOST_OBJECTS = 5000
_COLLECTIVES = ("all_reduce", "all_gather_into_tensor", "reduce_scatter_tensor")
# Where peakfuzz's table has another name than aten.
_SYNONYMS = {
    "convert_element_type": "to",
    "_to_copy": "to",
    "gt": "greater",
    "constant_pad_nd": "pad",
    "iota": "arange",
}


def words_of(function: Any, is_for_overlap: bool) -> list[str]:
    words: set[str] = set()
    seen, waiting = {id(function): function}, [function]
    while waiting and len(seen) < _MOST_OBJECTS:
        value = waiting.pop(0)
        if isinstance(value, (torch._ops.OpOverload, torch._ops.OpOverloadPacket)):
            words.add(value.__name__.partition(".")[0])
            continue
        if isinstance(value, FunctionType) and _is_users(value):
            words |= _names_in(value)
        fresh = {id(part): part for part in _parts_of(value) if id(part) not in seen}
        seen |= fresh
        waiting += fresh.values()
    if is_for_overlap or any("collective" in word or "wait" in word for word in words):
        words.update(_COLLECTIVES)
    return sorted(_SYNONYMS.get(word, word) for word in words)


def _is_users(defined: Any) -> bool:
    return str(defined.__module__).partition(".")[0] not in ("torch", "peakfuzz", *sys.stdlib_module_names)


def _names_in(function: FunctionType) -> set[str]:
    return {name for code in nested_code(function.__code__) for name in code.co_names}


def _parts_of(value: Any) -> Iterator[Any]:
    if isinstance(value, FunctionType):
        yield from (value.__globals__.get(name) for name in sorted(_names_in(value)) if _is_users(value))
        yield from (cell.cell_contents for cell in value.__closure__ or () if "empty" not in repr(cell))
    elif isinstance(value, MethodType):
        yield from (value.__func__, value.__self__)
    elif isinstance(value, functools.partial):
        yield from (value.func, value.args, value.keywords)
    elif isinstance(value, dict):
        yield from (*value, *value.values())
    elif isinstance(value, (list, tuple, set, frozenset)):
        yield from value
    elif not isinstance(value, (type, ModuleType, torch.Tensor)):
        yield getattr(value, "__dict__", None)
        yield from (vars(base).copy() for base in type(value).__mro__ if _is_users(base))
