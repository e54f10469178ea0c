"""Run with `pytest`, in an environment that has peakfuzz, torch and a C++ compiler."""

import functools

import pytest
import torch
from my_fx_pass import fuse_gates

import peakfuzz


def gate(x, y, z):
    return x * torch.tanh(y) + z


# Generated programs have no tanh, so without this the pass would never fire.
EXAMPLES = [(gate, (torch.randn(4, 8), torch.randn(4, 8), torch.randn(4, 8)))]


def test_the_pass():
    summary = peakfuzz.check(fuse_gates, takes="fx", examples=EXAMPLES, runs=40)
    assert summary["counts"]["changes"]["fuse_gates"] > 5


def test_what_a_slip_looks_like():
    careless = functools.partial(fuse_gates, minds_alpha=False)
    with pytest.raises(peakfuzz.CheckFailed, match=r"(?s)wrong-value in fuse_gates.*alpha="):
        peakfuzz.check(careless, takes="fx", examples=EXAMPLES, runs=400)
