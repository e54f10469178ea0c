"""Internal: says where a function is defined, for the `sources` of a worker's first line."""

import os
from types import FunctionType
from typing import Any

from peakfuzz._suite import Json

_MOST_LAYERS = 20


def source_of(function: Any) -> Json | None:
    """Looks through decorators, partials and bound methods. A user's wrapper wins over the PyTorch code in it."""
    layers: list[FunctionType] = []
    for _ in range(_MOST_LAYERS):
        if isinstance(function, FunctionType):
            layers.append(function)
        inner = (getattr(function, name, None) for name in ("__func__", "__wrapped__", "func"))
        function = next((f for f in inner if callable(f)), None) or _call_method(function)
        if function is None:
            break
    users = [f for f in layers if str(f.__globals__.get("__name__")).partition(".")[0] not in ("torch", "peakfuzz")]
    if not layers:
        return None
    code = (users or layers)[-1].__code__
    if not os.path.isfile(code.co_filename):
        return None
    return {"file": os.path.realpath(code.co_filename), "line": code.co_firstlineno}


def _call_method(value: Any) -> FunctionType | None:
    method = type(value).__call__ if callable(value) else None
    return method if isinstance(method, FunctionType) else None
