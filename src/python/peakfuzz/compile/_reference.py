"""Internal: what eager mode does with a case, and how far rounding may take a result from that."""

import functools
import math
from collections.abc import Callable
from typing import Any

import torch

from peakfuzz.compile import _checks
from peakfuzz.compile._case import Case
from peakfuzz.compile._checks import Observation, Tolerances
from peakfuzz.compile._simulation import Outcome, become_rank, on_simulated_ranks

_NOISES = 2
_MARGIN = 8


def observe(case: Case, function_of: Callable[[int], Any], alter: Callable[[Any], None] | None = None) -> Any:
    """Calls each rank's function once. `alter` may change the inputs first."""

    def call(rank: int) -> Observation:
        inputs = case.inputs(rank)
        if alter is not None:
            alter(inputs)
        return dict(case.names["run"](function_of(rank), *inputs))

    return on_simulated_ranks(call) if case.groups else Outcome([call(0)], [[]])


def observe_twice(case: Case, function_of: Callable[[int], Any]) -> Outcome[Observation]:
    first, second = observe(case, function_of), observe(case, function_of)
    pairs = zip(first.results, second.results, strict=True)
    return Outcome([_checks.twice(iter(pair).__next__) for pair in pairs], first.issued)


class Reference:
    def __init__(self, case: Case) -> None:
        if case.groups:
            become_rank(0)
        program = case.names["program"]
        seen = observe_twice(case, lambda _rank: program)
        self.observations, self.issued = seen.results, seen.issued[0]
        self.events = _checks.profiled(case.names["run"], program, case.names["inputs"]) if case.is_large else []
        tolerances = self._tolerances(case) if case.inexact else {}
        self.tolerances: Tolerances = _checks.twice(lambda: tolerances)

    def _tolerances(self, case: Case) -> Tolerances:
        """Inputs that are off by a rounding error, either way, show how far errors spread and what jumps."""
        error = 2**-7 if "bfloat16" in case.source else 2**-10 if "float16" in case.source else 2**-18
        noises = [functools.partial(_add_noise, sign * error, seed) for seed in range(_NOISES) for sign in (1, -1)]
        runs = [observe(case, lambda _rank: case.names["program"], noise).results for noise in noises]
        tolerances = {}
        for name in case.inexact:
            right, noisy = _rows(self.observations, name), torch.stack([_rows(run, name) for run in runs])
            finite = right.isfinite()
            spread = (right - noisy).abs().nan_to_num(math.inf).where(finite, 0).amax((0, 1))
            scale = max(float(right.where(finite, 0).abs().max()), 1) * self.observations[0][name].is_floating_point()
            jumps = spread > min(2**10 * error, 1 / 8) * scale
            tolerance = _MARGIN * (float(spread.where(~jumps, 0).max()) + error * scale)
            tolerances[name] = min(tolerance, 1e300), jumps.nonzero().flatten().tolist()
        return tolerances


def _rows(ranks: list[Observation], name: str) -> Any:
    """One for each rank. A shorter one is padded with zeros."""
    return torch.nn.utils.rnn.pad_sequence([seen[name].detach().double().flatten() for seen in ranks], batch_first=True)


def _add_noise(error: float, seed: int, inputs: Any) -> None:
    generator = torch.Generator().manual_seed(seed)
    for tensor in {x.untyped_storage().data_ptr(): x for x in inputs if x.is_floating_point()}.values():
        whole = tensor.new_empty(0).set_(tensor.untyped_storage())
        noise = error * (2 * torch.rand(whole.shape, generator=generator, dtype=torch.float64) - 1)
        whole.copy_(whole + noise * whole.abs().clamp(min=1))
