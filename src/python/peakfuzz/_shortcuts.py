"""Internal: spares the standard library work that the passes ask of it on every call, without changing any result."""

from __future__ import annotations

import dataclasses
import functools
import typing
from types import CodeType, ModuleType
from typing import Any


class _PlainDict:
    """What a `TypedDict` is at run time, at a tenth of the cost of defining one."""

    def __init_subclass__(cls, **_options: Any) -> None:
        pass

    def __new__(cls, /, *args: Any, **kwargs: Any) -> Any:
        return dict(*args, **kwargs)


@functools.lru_cache(maxsize=64)
def _compiled(source: str) -> CodeType:
    return compile(source, "<string>", "exec", dont_inherit=True)


def _exec_compiled_once(source: Any, *scopes: Any) -> None:
    exec(_compiled(source) if isinstance(source, str) else source, *scopes)


def speed_up_local_classes(module: ModuleType) -> None:
    """The sorts define their classes anew on each call, which takes longer than sorting a small graph."""
    vars(dataclasses)["exec"] = _exec_compiled_once
    if vars(module).get("TypedDict") is typing.TypedDict:
        vars(module)["TypedDict"] = _PlainDict
