"""Property tests for compiler passes that reorder operations. docs/passes.md is the manual.

Only the names in `__all__` are public. Each loads on first use, and none imports torch before it needs it.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from peakfuzz._capture import Capture, capture
    from peakfuzz._property.check import CheckFailed, CouldNotRun, check
    from peakfuzz._property.subject import serve

__all__ = ["Capture", "CheckFailed", "CouldNotRun", "capture", "check", "serve"]

_HOMES = {
    "Capture": "_capture",
    "CheckFailed": "_property.check",
    "CouldNotRun": "_property.check",
    "capture": "_capture",
    "check": "_property.check",
    "serve": "_property.subject",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'peakfuzz' has no attribute {name!r}")
    return getattr(importlib.import_module(f"peakfuzz.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
