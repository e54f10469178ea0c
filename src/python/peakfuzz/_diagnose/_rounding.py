"""Internal: measures how far rounding can take a result, by running eager mode with rounding errors of our own.

Unlike a reference in float64, that needs nothing of a custom operation, and shows where a result jumps.
"""

import contextlib
import dataclasses
import math
import re
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from peakfuzz._diagnose._running import plain_tensors
from peakfuzz.compile._checks import Observation

# Well above a real rounding error, since the compiler also approximates functions and sums in another order.
_ERRORS = {torch.float64: 2**-44, torch.float32: 2**-18, torch.float16: 2**-10, torch.bfloat16: 2**-7}
_MARGIN = 4
# These only move or choose elements. An error of ours would break a later test for equality, as in the gradient of max.
_EXACT = re.compile(
    r"_?(unsafe_)?(a?max|a?min|aminmax|m..imum|clamp.*|relu|neg|abs|where|clone|copy|detach|lift_fresh.*|cat|stack|sort|topk"
    r"|(nan)?median|kthvalue|mode|cummax|cummin|index|index_select|gather|embedding|masked_fill|.*_scatter|flip|roll|repeat"
    r"|tri[lu]|constant_pad_nd|(adaptive_)?max_pool.*|view|split.*|.*empty.*|zero.*|fill|full.*|set|resize.*|wait_tensor)_?"
)


@dataclasses.dataclass(frozen=True)
class Allowance:
    tolerance: float  # For each element.
    jumps: int = 0  # The elements that may be further off.
    is_loose: bool = False  # It would let most faults through.


def _scale(tensor: Any) -> float:
    return (
        float(tensor.double().abs().nan_to_num(0, 0, 0).max()) if tensor.numel() and tensor.is_floating_point() else 0
    )


def _masks(right: Any, got: Any) -> Any:
    """Huge elements that both sides agree on, such as the -1e9 of a mask. They say nothing of how the others round."""
    is_comparable = got is not None and got.shape == right.shape and right.is_floating_point()
    return (
        (right == got) & (right.double().abs() > 2**13) if is_comparable else torch.zeros(right.shape, dtype=torch.bool)
    )


def least_allowance(right: Any, got: Any) -> Allowance:
    return Allowance(_MARGIN * _ERRORS.get(right.dtype, 2**-4) * _scale(right[~_masks(right, got)]))


class _Noise(TorchDispatchMode):  # type: ignore[misc]
    supports_higher_order_operators = True

    def __init__(self, seed: int) -> None:
        """Seeds 0 and 1 give opposite errors, as do 2 and 3, so one of each pair is on the far side of a jump."""
        super().__init__()
        self._generator, self._sign = torch.Generator().manual_seed(seed // 2), (-1) ** seed

    def disturb(self, tensor: Any, terms: float = 1) -> None:
        if (
            type(tensor) is not torch.Tensor
            or not (tensor.dtype in _ERRORS or tensor.is_complex())
            or 0 in tensor.stride()
        ):
            return
        values = (torch.view_as_real(tensor) if tensor.is_complex() else tensor).data
        # A long sum in float32 may be off in proportion to its length.
        error = max(_ERRORS[values.dtype], min(terms * 2**-26, 2**-7) * (values.dtype != torch.float64))
        noise = self._sign * error * (2 * torch.rand(values.shape, generator=self._generator, dtype=torch.float64) - 1)
        # Small whole numbers are counts, masks and indices, which nothing has rounded. A long sum is whole by chance.
        is_exact = (values.frac() == 0) & (values.abs() < 2**-3 / torch.finfo(values.dtype).eps)
        is_exact &= error == _ERRORS[values.dtype]
        values.copy_(values.where(is_exact, values.double() * (1 + noise)))

    def __torch_dispatch__(self, operation: Any, _types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = operation(*args, **(kwargs or {}))
        name = getattr(operation, "_opname", "")
        if result is None and name.startswith("_foreach"):
            # Under a mode it does not count as a write, and autograd would miss it in the views of those tensors.
            torch.autograd.graph.increment_version(args[0])
        if "empty" in name and 0 not in result.stride():  # Whatever is in unset memory, it may be something else.
            result.copy_(torch.rand(result.shape, generator=self._generator) * 100 + 1)
        widens = name == "_to_copy" and result.element_size() >= args[0].element_size()
        if not (getattr(operation, "is_view", False) or _EXACT.fullmatch(name) or widens):
            read = max((x.numel() for x in tree_leaves(args) if isinstance(x, torch.Tensor)), default=1)
            for made in tree_leaves(args[0] if result is None and name.startswith("_foreach") else result):
                for tensor in plain_tensors(made).values() if isinstance(made, torch.Tensor) else ():
                    self.disturb(tensor, read / max(tensor.numel(), 1))
        return result


class Spread:
    """How far some of eager's results move under noise."""

    def __init__(self, eager: Observation, compiled: Observation, names: Sequence[str]) -> None:
        masks = {name: _masks(eager[name], compiled.get(name)) for name in names}
        self._right = {name: eager[name].double().masked_fill(masks[name], math.nan) for name in names}
        self._scales = {name: _scale(eager[name][~masks[name]]) for name in names}
        self._least = {name: least_allowance(eager[name], compiled.get(name)).tolerance for name in names}
        self._moves, self._jumps = dict.fromkeys(names, 0.0), dict.fromkeys(names, 0)
        self._runs = 0

    def add_runs(
        self, count: int, inputs: Callable[[], list[Any]], observe: Callable[[list[Any]], Observation]
    ) -> None:
        for seed in range(self._runs, self._runs + count):
            noise, given = _Noise(seed), inputs()
            for tensor in (tensor for value in given for tensor in plain_tensors(value).values()):
                noise.disturb(tensor)
            # Noise may lead a program astray, by an index that it computes. That run then allows nothing.
            with contextlib.suppress(RuntimeError, IndexError):
                with noise:
                    seen = observe(given)
                self._add(seen)
        self._runs += count

    def _add(self, seen: Observation) -> None:
        for name, right in self._right.items():
            if seen[name].shape != right.shape:
                self._jumps[name] = right.numel()
                continue
            moves = (right - seen[name].double()).abs().nan_to_num(math.inf).where(right.isfinite(), 0)
            jumps = moves > self._scales[name] / 8
            self._jumps[name] = max(self._jumps[name], int(jumps.sum()))
            self._moves[name] = max(self._moves[name], float(moves.where(~jumps, 0).max()) if moves.numel() else 0)

    def allowance(self, name: str) -> Allowance:
        tolerance, jumps = self._least[name] + _MARGIN * self._moves[name], _MARGIN * self._jumps[name]
        return Allowance(
            tolerance, jumps, tolerance > self._scales[name] / 2 > 0 or 2 * jumps > self._right[name].numel()
        )
