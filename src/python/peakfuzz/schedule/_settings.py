"""Internal: finds each setting in whichever config module this release keeps it."""

import importlib
import importlib.util
from typing import Any, TypeVar

from peakfuzz._quoting import call, constant, lazily
from peakfuzz._scripts import with_settings
from peakfuzz._suite import Json

_T = TypeVar("_T")

# Each setting, with the value that describes a release from before it existed.
_WHEN_ABSENT: Json = {
    "size_threshold_for_succ_based_strategy": 0,
    "reorder_iterative_peak_memory_budget": 0.0,
    "sink_iterative_peak_memory_budget": 0.0,
    "reorder_iterative_use_runtime_estimations": False,
    "sink_iterative_use_runtime_estimations": False,
    "reorder_sink_runtime_estimations_comm_mult": 1.0,
    "reorder_sink_runtime_estimations_non_comm_mult": 1.0,
    "reorder_iterative_extra_comm_comp_overlap": 0.0,
    "sink_iterative_extra_comm_comp_overlap": 0.0,
    "reorder_iterative_unsafe_collectives_reorder": False,
    "sink_waits_iterative_unsafe_collectives_reorder": False,
    "reorder_iterative_group_with_collectives": False,
    "sink_waits_iterative_swap_with_collectives": True,
    "reorder_iterative_debug_limit_to_reorder": None,
    "sink_waits_iterative_debug_limit_to_sink": None,
    "runtime_estimations_align_across_all_distributed_ranks": False,
}

_CONFIGS = [
    importlib.import_module(name)
    for name in ("torch._inductor.config_comms", "torch._inductor.config")
    if importlib.util.find_spec(name)
]


def home_of(name: str) -> Any:
    """The config module that has this setting, or None."""
    return next((config for config in _CONFIGS if hasattr(config, name)), None)


def under_settings(name: str, settings: Json, quoted_call: _T) -> _T:
    """Makes a script's call under those of the settings that this release has. They become its constant `name`."""
    by_module: dict[str, Json] = {}
    for setting, value in settings.items():
        if (home := home_of(setting)) is not None:
            by_module.setdefault(home.__name__.rpartition(".")[2], {})[setting] = value
    return call(with_settings, constant(name, by_module), lazily(quoted_call)) if by_module else quoted_call


class Settings:
    """The values that the settings have when this is constructed count as their defaults."""

    def __init__(self) -> None:
        self._homes = {name: home for name in _WHEN_ABSENT if (home := home_of(name)) is not None}
        self.defaults: Json = {name: getattr(home, name) for name, home in self._homes.items()}
        self.fixed: Json = {name: value for name, value in _WHEN_ABSENT.items() if name not in self._homes}
        self._applied: Json = {}

    def apply(self, values: Json) -> None:
        """Sets `values`, and puts every other setting back to its default."""
        if values == self._applied:
            return
        for name in (self._applied.keys() | values.keys()) & self._homes.keys():
            setattr(self._homes[name], name, values.get(name, self.defaults[name]))
        self._applied = values
