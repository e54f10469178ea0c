"""Internal: watches the iterative passes' own bookkeeping, move by move.

All of them set up a linked list and a tracked timeline, and preview each move before they make it. We hold on to
the first two, and read them at each preview and at the end: if the list has changed, the last preview was taken.
So nothing depends on how a move is carried out, and arguments and results are recognized by their shapes.
"""

import functools
from collections.abc import Callable
from types import FrameType, FunctionType
from typing import Any, NamedTuple

from torch._inductor import comms

from peakfuzz import _hooks
from peakfuzz._suite import Json

LINKS = "_initialize_double_linked_list"
TRACKING = "_initialize_memory_tracking"
PREVIEW = "_calculate_potential_peak_memory"  # A prefix.


class _Preview(NamedTuple):
    first: int
    nodes: list[Any]  # The steps from `first`, as the move would leave them.
    candidate: Any
    predicted: Any


class Recording:
    """The moves of one run of one pass."""

    def __init__(self, name_of: dict[Any, str]) -> None:
        self.start: list[Any] | None = None
        self.moves: list[Json] = []
        self.previews = 0
        self.order = list(name_of)
        self._name_of = name_of
        self._timeline: list[Any] = []
        self._next: dict[Any, Any] | None = None
        self._tracked: dict[Any, Any] | None = None
        self._pending: _Preview | None = None
        self._lost = False

    def on_links(self, _arguments: list[Any], result: Any) -> None:
        self.settle()
        links = (part for part in _parts(result) if isinstance(part, dict) and _follows(part, self.order))
        self._next = next(links, None)
        self._lost |= self._next is None

    def on_tracking(self, _arguments: list[Any], result: Any) -> None:
        self.settle()
        for part in _parts(result):
            if isinstance(part, dict) and part and all(type(part.get(node)) in (tuple, list) for node in self.order):
                self._tracked = part
                if self.start is None and list(part)[: len(self.order)] == self.order:
                    self._timeline = [part[node] for node in self.order]
                    self.start = list(self._timeline)
                break
        self._lost |= self.start is None

    def on_preview(self, arguments: list[Any], result: Any) -> None:
        self.settle()
        if self._lost:
            return
        predicted = _parts(result)[0]
        group = next((value for value in arguments if isinstance(value, list) and value), None)
        nodes = (value for value in arguments if hasattr(value, "unmet_dependencies"))
        candidate = next((node for node in nodes if group and node not in group), None)
        if group is None or candidate not in self._name_of or not hasattr(predicted, "__int__"):
            return
        at = self.order.index(candidate)
        if self.order[at + 1 : at + 1 + len(group)] == group:
            self._pending = _Preview(at, [*group, candidate], candidate, predicted)
        elif at >= len(group) and self.order[at - len(group) : at] == group:
            self._pending = _Preview(at - len(group), [candidate, *group], candidate, predicted)
        self.previews += self._pending is not None

    def settle(self) -> None:
        """Records what became of the last preview."""
        preview, self._pending = self._pending, None
        if self._lost or self._next is None or self._tracked is None:
            return
        if _follows(self._next, self.order):
            if preview is not None:
                declined = {"taken": False, "from": preview.first, "order": self._names(preview.nodes)}
                self.moves.append(declined | self._prediction(preview))
            return
        if preview is not None:
            first, end = preview.first, preview.first + len(preview.nodes)
            order = self.order[:first] + preview.nodes + self.order[end:]
            if _follows(self._next, order):
                self._record(self._tracked, order, first, end, self._prediction(preview))
                return
        order = _walk(self._next)
        if len(order) == len(self.order) and set(order) == set(self.order):
            self._record(self._tracked, order, 0, len(order), {})
        else:
            self._lost = True  # The pass broke its own list, and its result will show that.

    def _record(self, tracked: dict[Any, Any], order: list[Any], first: int, end: int, prediction: Json) -> None:
        timeline, old = list(map(tracked.__getitem__, order)), self._timeline
        if timeline[:first] != old[:first] or timeline[end:] != old[end:]:
            changed = [step for step, figures in enumerate(timeline) if figures != old[step]]
            first, end = min(first, changed[0]), max(end, changed[-1] + 1)
        move = {"from": first, "order": self._names(order[first:end]), "timeline": timeline[first:end]}
        self.moves.append(move | prediction)
        self.order, self._timeline = order, timeline

    def _prediction(self, preview: _Preview) -> Json:
        return {"candidate": self._name_of[preview.candidate], "predicted": int(preview.predicted)}

    def _names(self, nodes: list[Any]) -> list[str]:
        return list(map(self._name_of.__getitem__, nodes))


def _parts(result: Any) -> Any:
    if isinstance(result, (tuple, list)) and result:
        return result
    return list(getattr(result, "__dict__", {}).values()) or [result]


def _follows(links: dict[Any, Any], order: list[Any]) -> bool:
    return list(map(links.get, order)) == [*order[1:], None]


def _walk(links: dict[Any, Any]) -> list[Any]:
    order = list(links.keys() - links.values())[:1]
    while order and links.get(order[-1]) is not None and len(order) <= len(links):
        order.append(links[order[-1]])
    return order


class Observer:
    """Passes the helpers' calls on to `recording`, while there is one."""

    def __init__(self) -> None:
        self.recording: Recording | None = None
        self._originals: dict[str, Any] = {}

    def attach(self) -> None:
        for name, value in list(vars(comms).items()):
            if isinstance(value, FunctionType) and value.__globals__ is vars(comms):
                # In 2.9 the previews are closures, which cannot be wrapped.
                for code in list(_hooks.nested_code(value.__code__))[1:]:
                    if code.co_name.startswith(PREVIEW):
                        _hooks.on_return(code, self._on_closure_return)
            if name.startswith(PREVIEW):
                self._wrap(name, Recording.on_preview)
            elif name in (LINKS, TRACKING):
                self._wrap(name, Recording.on_links if name == LINKS else Recording.on_tracking)

    def detach(self) -> None:
        """Leaves `comms` as a patch expects to find it."""
        vars(comms).update(self._originals)
        self._originals = {}

    def _wrap(self, name: str, event: Callable[[Recording, list[Any], Any], None]) -> None:
        helper = self._originals[name] = getattr(comms, name)

        @functools.wraps(helper)
        def forward_call(*args: Any, **kwargs: Any) -> Any:
            result = helper(*args, **kwargs)
            if self.recording is not None:
                event(self.recording, [*args, *kwargs.values()], result)
            return result

        setattr(comms, name, forward_call)

    def _on_closure_return(self, frame: FrameType, result: Any) -> None:
        if self.recording is not None:
            code, values = frame.f_code, frame.f_locals
            parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
            self.recording.on_preview([values.get(name) for name in parameters], result)
