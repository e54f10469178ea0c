"""Internal: Inductor's whole configuration as JSON, and back. Defaults count too, since the environment sets some."""

import contextlib
import importlib
import importlib.util
import json
from collections.abc import Iterator
from typing import Any

from torch._inductor import comms

from peakfuzz._suite import Json

_MODULES = {
    name: importlib.import_module(f"torch._inductor.{name}")
    for name in ("config", "config_comms")
    if importlib.util.find_spec(f"torch._inductor.{name}")
}
_PASSES = "reorder_for_compute_comm_overlap_passes"
# These belong to the machine or to the debugging of one run, and change no graph.
_NOT_RESTORED = ("trace.", "compile_threads", "worker_", "cpp.cxx", "aot_inductor.", "cuda.cutlass_dir", "cutlass.")


def pass_name(entry: Any) -> str:
    """The name of a configured overlap pass. Only one of PyTorch's own has a name without a dot."""
    name = entry if isinstance(entry, str) else getattr(entry, "__name__", type(entry).__name__)
    return name if isinstance(entry, str) or getattr(comms, name, None) is entry else f"custom.{name}"


def _values(module: Any) -> Iterator[tuple[str, Any]]:
    for key, entry in module._config.items():
        if getattr(entry, "alias", None) is None and not getattr(entry, "deprecated", False):
            value = getattr(module, key)
            yield key, [pass_name(each) for each in value] if key == _PASSES else value


def _as_json(value: Any) -> Any:
    """Raises TypeError or ValueError for what JSON can't hold."""
    return json.loads(json.dumps(value, allow_nan=False))


def snapshot() -> Json:
    """`config` has the values by module. `config_omitted` names those that were set to functions or the like."""
    kept: Json = {name: {} for name in _MODULES}
    omitted = []
    for name, module in _MODULES.items():
        for key, value in _values(module):
            try:
                kept[name][key] = _as_json(value)
            except (TypeError, ValueError):
                if value != module._config[key].default:
                    omitted.append(key)
    return {"config_omitted": omitted, "config": kept}


@contextlib.contextmanager
def restored(saved: Json, overrides: Json) -> Iterator[None]:
    """Applies the `config` of a snapshot with `overrides`, as far as this release has its keys."""
    now = snapshot()["config"]
    with contextlib.ExitStack() as stack:
        for name, module in _MODULES.items():
            changes = {
                key: value
                for key, value in (saved.get(name, {}) | overrides).items()
                if now[name].get(key, value) != value and not key.startswith(_NOT_RESTORED)
            }
            stack.enter_context(module.patch(changes))
        yield
