"""Internal: spares the standard library work that the passes ask of it on every call, without changing any result."""

from __future__ import annotations

import dataclasses
import typing
from types import ModuleType
from typing import Any

_make_dataclass: Any = dataclasses.dataclass
_generated: dict[object, dict[str, Any]] = {}


class _JustDict(type):
    """Makes a `TypedDict` what it is at run time, without the cost of defining a class."""

    def __new__(cls, name: str, bases: tuple[type, ...], namespace: dict[str, Any], **_options: Any) -> Any:
        return dict if bases else super().__new__(cls, name, bases, namespace)


class _PlainDict(metaclass=_JustDict):
    pass


def _dataclass(cls: Any = None, /, **options: Any) -> Any:
    """Gives a class that is defined again the methods that were generated for it the first time."""
    if cls is None or options or cls.__bases__ != (object,):
        return _make_dataclass(cls, **options)
    before, fields = dict(vars(cls)), cls.__annotations__
    # Without options, bases or defaults, those methods depend on names alone.
    if any(name in before or not isinstance(kind, str) for name, kind in fields.items()):
        return _make_dataclass(cls)
    key = (cls.__module__, cls.__qualname__, cls.__doc__, tuple(fields.items()), tuple(before))
    if key not in _generated:
        after = vars(_make_dataclass(cls))
        _generated[key] = {name: value for name, value in after.items() if before.get(name, before) is not value}
    for name, value in _generated[key].items():
        setattr(cls, name, value)
    return cls


def speed_up_local_classes(module: ModuleType) -> None:
    """The sorts define their classes anew on each call, which takes longer than sorting a small graph."""
    if vars(module).get("dataclasses") is dataclasses:
        stand_in = vars(module)["dataclasses"] = ModuleType("dataclasses")
        vars(stand_in).update(vars(dataclasses), dataclass=_dataclass)
    if vars(module).get("TypedDict") is typing.TypedDict:
        vars(module)["TypedDict"] = _PlainDict
