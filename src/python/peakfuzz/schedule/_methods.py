"""Internal: the table of methods. Functions are looked up at each call, so that a patch's replacements run."""

import importlib.util
from collections.abc import Callable
from typing import Any, NamedTuple

from torch._inductor import comms, memory, scheduler

from peakfuzz.schedule._combo import GATE, combo_kernels
from peakfuzz.schedule._overlap import OVERLAP_MODULE, overlap_scheduling
from peakfuzz.schedule._staging import call_best_of, call_comms, call_lpmf, call_sort

BEST_OF = "reorder_for_peak_memory"
DEFAULTS = getattr(getattr(memory, "reorder_for_peak_memory", None), "__defaults__", None) or ()
# The list in which `reorder_for_peak_memory` bound its sorts when it was defined.
SORTS: list[Any] = next((x for x in DEFAULTS if isinstance(x, list)), [])


class Method(NamedTuple):
    module: Any
    function: str
    call: Callable[[Any, str], Any]
    budget: int | str | None = None  # A share, or the setting that holds one.
    iterative: bool = False
    skips_fake_dependencies: bool = False
    on_by_default: bool = False


def _overlap(function: str, **fields: Any) -> dict[str, Method]:
    return {function: Method(comms, function, call_comms, **fields)}


METHODS = {
    "lpmf": Method(memory, "topological_sort_lpmf", call_lpmf),
    "bfs": Method(memory, "topological_sort_bfs", call_sort),
    "dfs": Method(memory, "topological_sort_dfs", call_sort),
    BEST_OF: Method(memory, BEST_OF, call_best_of, budget=0, on_by_default=True),
    **_overlap("raise_comms"),
    **_overlap("sink_waits"),
    **_overlap("reorder_compute_for_overlap"),
    **_overlap(
        "reorder_communication_preserving_peak_memory",
        budget="reorder_iterative_peak_memory_budget",
        iterative=True,
        skips_fake_dependencies=True,
    ),
    **_overlap(
        "sink_waits_iterative", budget="sink_iterative_peak_memory_budget", iterative=True, skips_fake_dependencies=True
    ),
    **_overlap("simple_overlap", budget=0, iterative=True, on_by_default=True),
}


class OwnStaging(NamedTuple):
    """A method that needs another kind of graph than the others share."""

    prepare: Callable[[Any, float], Callable[[], Any]]
    exists: Callable[[], bool]
    budget: str
    default_budget: float
    traits: dict[str, bool]


OWN_STAGING = {
    "overlap_scheduling": OwnStaging(
        overlap_scheduling,
        lambda: importlib.util.find_spec(OVERLAP_MODULE) is not None,
        "max_memory_increase_ratio",
        0.05,
        {"functional": True, "soft_budget": True},  # PyTorch applies the ratio to prefetching alone.
    ),
    "combo_kernels": OwnStaging(
        combo_kernels, lambda: hasattr(scheduler.Scheduler, GATE), "combo_kernel_peak_memory_pct_threshold", 0.05, {}
    ),
}


def rebind_sorts() -> list[Any]:
    """Makes a sort that a patch replaced take effect in `reorder_for_peak_memory`, as an edit of the source would."""
    SORTS[:] = [getattr(memory, getattr(sort, "__name__", ""), sort) for sort in SORTS]
    return SORTS
