"""Internal: applies the checks of the `compile` suite to a function on real data."""

import collections
import dataclasses
import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.utils._python_dispatch import transform_subclass

from peakfuzz._diagnose._rounding import Allowance, Spread, least_allowance
from peakfuzz._diagnose._running import differs, observe
from peakfuzz._suite import Json
from peakfuzz.compile import _checks
from peakfuzz.compile._checks import Observation

# A few noisy runs clear most results. A result that they do not clear gets more before it counts as wrong.
_NOISY_RUNS = (2, 4, 10)
_RETURNED = "the graph returns"


@dataclasses.dataclass(frozen=True)
class Modes:
    grad: bool
    inference: bool
    autocast: str  # The dtype, or empty.

    @staticmethod
    def of_this_thread() -> "Modes":
        dtype = str(torch.get_autocast_dtype("cpu")).removeprefix("torch.") if torch.is_autocast_enabled("cpu") else ""
        return Modes(torch.is_grad_enabled(), torch.is_inference_mode_enabled(), dtype)


def copies(values: Sequence[Any]) -> list[Any]:
    """New leaves, with the same strides, that share storage where the old ones do."""
    storages: dict[int, Any] = {}
    flat = functools.cache(lambda address, dtype: torch.empty(0, dtype=dtype).set_(storages[address]))

    def copy(value: Any) -> Any:
        if not isinstance(value, torch.Tensor):
            return value
        if hasattr(value, "__tensor_flatten__"):
            new = transform_subclass(value, lambda _name, inner: copy(inner))
        else:
            storage = value.untyped_storage()
            if storage._cdata not in storages:
                storages[storage._cdata] = storage.clone()
            place = value.shape, value.stride(), value.storage_offset()
            new = flat(storage._cdata, value.dtype).as_strided(*place)
            new = new if value._base is not None else new.detach()
            new = new.conj() if value.is_conj() else new
        return new.requires_grad_(value.requires_grad)

    with torch.inference_mode(False):
        return list(map(copy, values))


def computed_among(values: Sequence[Any]) -> list[int]:
    """The inputs that are no leaves, if a new tensor can stand for them."""
    plain = {i: x for i, x in enumerate(values) if isinstance(x, torch.Tensor) and not hasattr(x, "__tensor_flatten__")}
    users = collections.Counter(x.untyped_storage()._cdata for x in plain.values())
    is_own = {i: users[x.untyped_storage()._cdata] == 1 and x.storage_offset() == 0 for i, x in plain.items()}
    return [i for i, x in plain.items() if is_own[i] and not x.is_leaf and torch._debug_has_internal_overlap(x) == 0]


class Comparison:
    """What eager mode does with a function. Raises whatever that raises."""

    def __init__(self, function: Any, inputs: Callable[[], list[Any]], modes: Modes, computed: list[int]) -> None:
        self._function, self.inputs = function, inputs
        self.keywords: Json = dataclasses.asdict(modes) | {"computed": computed}
        self.eager = self.run(function, *inputs())
        self.draws = not torch.equal(torch.get_rng_state(), torch.manual_seed(0).get_state())
        self.loose: list[str] = []  # What rounds too much to be compared.

    def run(self, function: Any, *inputs: Any) -> Observation:
        return observe(function, inputs, **self.keywords)

    def faults(self, seen: Observation) -> dict[str, Json]:
        """The evidence, by check."""
        found = {"wrong-value": self._wrong_value(seen), "aliasing": self._wrong_sharing(seen)}
        return {check: evidence for check, evidence in found.items() if evidence}

    @property
    def proved_nothing(self) -> bool:
        made = [name for name in self.eager if name.startswith("result") or ".grad" in name]
        return bool(self.loose) and set(made) <= set(self.loose)

    def memory(self, function: Any) -> Json:
        """The peaks before and after it returns, and what it holds in between."""

        def marked(*inputs: Any) -> Any:
            results = function(*inputs)
            with torch.autograd.profiler.record_function(_RETURNED):
                return results

        events = _checks.profiled(self.run, marked, self.inputs)
        forward = list(itertools.takewhile(lambda event: event.name() != _RETURNED, events))
        kept = sum(int(event.nbytes()) for event in forward if event.name() == "[memory]")
        backward = kept + _checks.peak_of(events[len(forward) :])
        return {"forward": _checks.peak_of(forward), "kept": kept, "backward": backward}

    def _wrong_value(self, seen: Observation) -> Json | None:
        def fault(name: str, allowance: Allowance, of: Observation = seen) -> str | None:
            return differs(self.eager, of, name, allowance.tolerance, allowance.jumps)

        changed = [name for name, right in self.eager.items() if not _are_equal(right, seen.get(name))]
        suspects = [name for name in changed if fault(name, least_allowance(self.eager[name], seen.get(name)))]
        spread = Spread(self.eager, seen, suspects)
        left = suspects
        for count in _NOISY_RUNS:
            if left:
                spread.add_runs(count, self.inputs, lambda given: self.run(self._function, *given))
                left = [name for name in left if fault(name, spread.allowance(name))]
        self.loose = [name for name in suspects if name not in left and spread.allowance(name).is_loose]
        # Where eager mode overflows, the compiler's greater precision may not.
        self.loose += [
            name for name in changed if name not in suspects and _has_other_holes(self.eager[name], seen[name])
        ]
        again = self.run(self._function, *self.inputs()) if left else {}
        self.loose += (unsteady := [name for name in left if fault(name, spread.allowance(name), again)])
        if not (left := [name for name in left if name not in unsteady]):
            return None
        name, allowance = left[0], spread.allowance(left[0])
        right, got = self.eager[name], seen.get(name)
        kind = "value" if got is None or got.dtype == right.dtype else "dtype"
        symptom = f"a {'shape' if got is not None and got.shape != right.shape else kind} is wrong"
        facts = {"tensor": name, "tolerance": allowance.tolerance, "jumps": allowance.jumps}
        return facts | {"symptom": symptom, "headline": fault(name, allowance)}

    def _wrong_sharing(self, seen: Observation) -> Json | None:
        # Only pairs whose storage is shared on one side alone are looked at, since a look costs as much as a copy.
        for a, b in sorted(_sharing(self.eager) ^ _sharing(seen)):
            if {a, b} <= self.eager.keys() & seen.keys():
                if headline := _checks.wrong_sharing({a: self.eager[a], b: self.eager[b]}, seen):
                    is_new = headline.endswith("compiled")
                    symptom = "separate tensors share memory" if is_new else "tensors no longer share memory"
                    return {"symptom": symptom, "headline": f"{headline}."}
        return None


def _are_equal(right: Any, got: Any) -> bool:
    return got is not None and got.dtype == right.dtype and torch.equal(right, got)


def _has_other_holes(right: Any, got: Any) -> bool:
    return bool(right.isnan().all() or (right.isfinite() != got.isfinite()).any())


def _sharing(seen: Observation) -> set[tuple[str, str]]:
    names = collections.defaultdict(list)
    for name, tensor in seen.items():
        if tensor.numel() and ".grad" not in name:
            names[tensor.untyped_storage().data_ptr()].append(name)
    return {pair for together in names.values() for pair in itertools.combinations(together, 2)}
