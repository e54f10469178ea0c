"""How `diagnose` tells rounding from a fault. Each pair is a function, and what a compiler might make of it."""

import functools

import pytest
import torch

import support  # noqa: F401

# isort: split
# Importing `support` puts the package on the path.
from peakfuzz._diagnose._comparing import Comparison, Modes, copies
from peakfuzz._diagnose._shrinking import _drop_runs


def faults(function, other, *inputs):
    comparison = Comparison(function, functools.partial(copies, inputs), Modes(True, False, ""), [])
    return list(comparison.faults(comparison.run(other, *comparison.inputs())))


def randn(*shape, dtype=torch.float32):
    return torch.randn(shape, generator=torch.Generator().manual_seed(len(shape))).to(dtype).requires_grad_()


def layers(x, weight):
    for _ in range(6):
        x = torch.nn.functional.layer_norm((x @ weight).relu() + x, x.shape[1:])
    return x, x.argmax(1), x.amax(1)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_more_precision_is_no_fault(dtype):
    def precise(x, weight):
        return [y.to(dtype) if y.is_floating_point() else y for y in layers(x.double(), weight.double())]

    assert faults(layers, precise, randn(256, 32, dtype=dtype), randn(32, 32, dtype=dtype)) == []


def test_nor_is_a_long_sum_in_another_order():
    def one_by_one(x):
        return torch.tensor(functools.reduce(lambda a, b: a + b, x.unbind()).item())

    assert faults(torch.sum, one_by_one, torch.full((30000,), 0.1)) == []


def test_one_wrong_element_or_gradient_is():
    def one_off(x, weight):
        y, *rest = layers(x, weight)
        return y + 0.01 * (torch.arange(y.numel()).view(y.shape) == 77), *rest

    def lost_gradient(x, weight):
        return layers(x, weight * 0.9 + weight.detach() * 0.1)

    for other in one_off, lost_gradient:
        assert faults(layers, other, randn(16, 32), randn(32, 32) / 6) == ["wrong-value"]


def test_a_mask_hides_no_fault_and_unset_memory_is_none():
    def masked(x, scale=1):
        return x * scale + torch.ones(4, 4).triu(1) * -1e9

    assert faults(masked, lambda x: masked(x, 1.1), torch.rand(4, 4)) == ["wrong-value"]
    assert faults(lambda x: x.new_empty(2), lambda x: x.new_full([2], 7), torch.ones(1)) == []


def test_noise_keeps_the_gradient_of_a_view_that_a_foreach_writes():
    def doubled(x):
        top = (x * 3)[:-1]
        torch._foreach_mul_([top], 2)
        return top

    assert faults(doubled, lambda x: (x * 3)[:-1] + (x * 3).detach()[:-1], randn(4, 4)) == ["wrong-value"]


def test_so_are_a_lost_write_and_a_shared_result():
    assert faults(lambda x: x.add_(1).sum(), lambda x: (x + 1).sum(), torch.ones(3)) == ["wrong-value"]
    assert faults(torch.clone, lambda x: x, torch.ones(3)) == ["aliasing"]


def test_copies_share_what_their_originals_share():
    base = torch.arange(6.0)
    a, b = copies([base[1:4], base.view(2, 3).t()])
    a.zero_()
    assert (b.tolist(), base.sum().item()) == ([[0, 0], [0, 4], [0, 5]], 15)


def test_shrinking_keeps_just_what_is_needed():
    kept = []
    _drop_runs(range(500), lambda items: {3, 4, 377} <= set(items) and not kept.append(items))
    assert kept[-1] == [3, 4, 377]
