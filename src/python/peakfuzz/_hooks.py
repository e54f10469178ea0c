"""Internal: watches calls and returns of chosen functions without replacing them.

Python 3.12 can instrument single functions, at no cost to the rest. Older versions fall back on a profiler.
Tables are keyed by `id`, since hashing a code object walks all of it.
"""

import sys
from collections.abc import Callable, Iterator
from types import CodeType, FrameType
from typing import Any

monitoring: Any = getattr(sys, "monitoring", None)

_on_call: dict[int, list[Callable[[], None]]] = {}
_on_return: dict[int, Callable[[FrameType, Any], None]] = {}
_on_instruction: dict[tuple[int, int], list[Callable[[], None]]] = {}
_watched: list[CodeType] = []  # Keeps the ids above from being reused.
_tool: int | None = None


def claim_tool(name: str) -> int:
    """A `sys.monitoring` tool id that nobody else, such as a debugger, is using."""
    tool = next(tool for tool in (3, 4, 5, 2, 1, 0) if monitoring.get_tool(tool) is None)
    monitoring.use_tool_id(tool, name)
    return tool


def nested_code(code: CodeType) -> Iterator[CodeType]:
    """`code`, and that of all functions and classes defined inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


def on_call(code: CodeType, callback: Callable[[], None]) -> None:
    _on_call.setdefault(id(code), []).append(callback)
    _watch(code, "PY_START")


def on_return(code: CodeType, callback: Callable[[FrameType, Any], None]) -> None:
    _on_return[id(code)] = callback
    _watch(code, "PY_RETURN")


def on_instruction(code: CodeType, offset: int, callback: Callable[[], None]) -> None:
    """A profiler sees no instructions, so before Python 3.12 each call of the function counts."""
    if monitoring is None:
        return on_call(code, callback)
    _on_instruction.setdefault((id(code), offset), []).append(callback)
    _watch(code, "INSTRUCTION")


def is_watched(code: CodeType) -> bool:
    return id(code) in _on_call


def rearm() -> None:
    """Call before each case: Python drops a profiler that raised, as one does when the stack overflows."""
    if monitoring is None and _watched:
        sys.setprofile(_profile)


def _watch(code: CodeType, event: str) -> None:
    global _tool
    _watched.append(code)
    if monitoring is None:
        return rearm()
    if _tool is None:
        _tool = claim_tool("peakfuzz hooks")
        monitoring.register_callback(_tool, monitoring.events.PY_START, _called)
        monitoring.register_callback(_tool, monitoring.events.PY_RETURN, _returned)
        monitoring.register_callback(_tool, monitoring.events.INSTRUCTION, _reached)
    events = monitoring.get_local_events(_tool, code) | getattr(monitoring.events, event)
    monitoring.set_local_events(_tool, code, events)


def _called(code: CodeType, _offset: int) -> None:
    for callback in _on_call[id(code)]:
        callback()


def _returned(code: CodeType, _offset: int, result: Any) -> None:
    _on_return[id(code)](sys._getframe(1), result)


def _reached(code: CodeType, offset: int) -> Any:
    callbacks = _on_instruction.get((id(code), offset), ())
    for callback in callbacks:
        callback()
    return None if callbacks else monitoring.DISABLE


def _profile(frame: FrameType, event: str, result: Any) -> None:
    key = id(frame.f_code)
    if event == "call" and key in _on_call:
        _called(frame.f_code, 0)
    elif event == "return" and key in _on_return and result is not None:
        _on_return[key](frame, result)
