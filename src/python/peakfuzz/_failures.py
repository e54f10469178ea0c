"""Internal: tells a crash of the code under test from a shortcoming of the harness."""

import collections
import os
import traceback
from collections.abc import Callable, Collection
from types import FrameType

from peakfuzz._suite import Json, Unsupported

_MESSAGE_LIMIT = 2000


def describe_failure(error: BaseException, is_stand_in: Callable[[object], bool], patches: Collection[str]) -> Json:
    """The `error` or `unsupported` reply for an exception."""
    if isinstance(error, Unsupported):
        return {"unsupported": str(error)}
    text = f"{type(error).__name__}: {error}"[:_MESSAGE_LIMIT]
    # A frame named `forward_call` only passes a call on, so what goes wrong in it is the caller's doing.
    frames = [f for f, _ in traceback.walk_tb(error.__traceback__) if f.f_code.co_name != "forward_call"]
    places = [_place(f) for f in frames if _package(f) == "torch" or f.f_code.co_filename in patches]
    place = places[-1] if places else _place(frames[-1])

    for cause in _chain(error):
        if isinstance(cause, AttributeError) and is_stand_in(cause.obj):
            lacking = f"{type(cause.obj).__name__}.{cause.name}"
            return {"unsupported": f"{place} needs {lacking}, which peakfuzz's stand-in lacks"}
    if isinstance(error, RecursionError) and places:
        # The frame that overflows is an accident of depth. The one that repeats is the cause.
        place = collections.Counter(places).most_common(1)[0][0]
    elif _package(frames[-1]) == "peakfuzz" and not isinstance(error, MemoryError):
        return {"unsupported": f"peakfuzz cannot drive this PyTorch: {text} (in {_place(frames[-1])})"}
    return {"error": text, "exception": type(error).__name__, "frame": place}


def _chain(error: BaseException | None) -> list[BaseException]:
    chain: list[BaseException] = []
    while error is not None and error not in chain:
        chain.append(error)
        error = error.__cause__ or error.__context__
    return chain


def _package(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__", "")).partition(".")[0]


def _place(frame: FrameType) -> str:
    return f"{os.path.basename(frame.f_code.co_filename)}:{frame.f_code.co_name}"
