"""Internal: compiles and measures an ordinary program. The confirm.py of each suite quotes these."""

import traceback
from collections.abc import Callable
from typing import Any, TypedDict

import torch
from torch._inductor import config

from peakfuzz._suite import Json


class CrashEvidence(TypedDict, total=False):
    """Both are absent if the process died."""

    exception: str
    frame: str  # FILE:FUNCTION


def compiled(use: Callable[[Any], Any], program: Any, options: Json) -> Any:
    """Returns `use(the compiled program)`. A backward graph is only compiled once it is used."""
    torch._dynamo.reset()
    with config.patch(options | {"fx_graph_cache": False, "fx_graph_remote_cache": False, "compile_threads": 1}):
        return use(torch.compile(program, fullgraph=True, dynamic=False))


def measured_peak(run: Callable[[], Any]) -> int:
    """The most that PyTorch's allocator holds during a second call of `run`. The first one compiles."""
    live = peak = 0
    run()
    with torch.profiler.profile(profile_memory=True) as profile:
        run()
    for event in sorted(profile.profiler.kineto_results.events(), key=lambda event: event.start_ns()):
        live += event.nbytes() if event.name() == "[memory]" else 0
        peak = max(peak, live)
    return peak


def is_same_crash(error: BaseException | None, evidence: CrashEvidence) -> bool:
    """Looks through the exceptions in which the compiler wraps an error."""
    function = evidence.get("frame", "").rpartition(":")[2]
    while error is not None:
        functions = [frame.f_code.co_name for frame, _ in traceback.walk_tb(error.__traceback__)]
        if type(error).__name__ == evidence.get("exception") and function in ("", *functions):
            return True
        error = error.__context__
    return False
