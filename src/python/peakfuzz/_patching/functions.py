"""Internal: finds the Python functions behind a value, and inside PyTorch's tables of passes."""

import functools
from collections.abc import Iterator
from types import FunctionType, MethodType
from typing import Any

# Enough for a pattern's handler: a list of passes, a pass, its table, a list of entries, an entry, and a wrapper.
_DEEPEST = 6


def is_foreign(value: Any) -> bool:
    """Whether a function or a class was written outside PyTorch, Python's built-ins and peakfuzz."""
    module = value.__globals__.get("__name__") if type(value) is FunctionType else value.__module__
    return str(module).partition(".")[0] not in ("torch", "builtins", "peakfuzz")


def function_of(value: Any) -> FunctionType | None:
    """The function that runs when `value` is called, or read as a property."""
    # `type` rather than `isinstance`, which would wake lazy proxies.
    kind = type(value)
    if kind in (staticmethod, classmethod):
        return function_of(value.__func__)
    if kind is property:
        return function_of(value.fget)
    if kind is functools.cached_property:
        return function_of(value.func)
    return value if kind is FunctionType else None


def functions_behind(value: Any) -> list[FunctionType]:
    """Also looks through partials, bound methods, caches, callable objects and classes."""
    kind = type(value)
    if function := function_of(value):
        return [function]
    if kind is MethodType:
        return functions_behind(value.__func__)
    if kind is functools.partial:
        return functions_behind(value.func)
    if kind is functools._lru_cache_wrapper:
        return functions_behind(value.__wrapped__)
    if issubclass(kind, type):
        # Inductor calls `uuid` for its cache key, even where it uses nothing else of the class.
        members = [m for base in value.__mro__ if is_foreign(base) for name, m in vars(base).items() if name != "uuid"]
        return [f for member in members if (f := function_of(member)) and is_foreign(f)]
    function = function_of(kind.__call__) if callable(value) else None
    return [function] if function and is_foreign(function) else []


def callables_in(value: Any, depth: int = _DEEPEST) -> Iterator[Any]:
    """`value` if it is callable, and the callables that it holds as a collection or as an object of Inductor's."""
    kind = type(value)
    if callable(value):
        yield value
    held: Any = ()
    if kind is FunctionType:
        held = () if is_foreign(value) else (getattr(value, "__wrapped__", None), *(value.__defaults__ or ()))
    elif issubclass(kind, dict):
        held = dict.values(value)
    elif kind in (list, tuple, set, frozenset):
        held = value
    elif str(kind.__module__).startswith("torch._inductor."):
        held = getattr(value, "__dict__", {}).values()
    for item in list(held) if depth else ():
        yield from callables_in(item, depth - 1)
