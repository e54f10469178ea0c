"""Exits 1 unless a cache that autograd saves is updated in place, and is still right after the backward."""

import sys

import torch
from torch._inductor.utils import run_and_get_code


def step(cache, position, row, weight):
    cache[position] = row
    return cache * weight


def run(function):
    cache, weight = torch.ones(8, 4), torch.ones(8, 4, requires_grad=True)
    result = function(cache, torch.tensor([3]), torch.zeros(4), weight)
    result.backward(torch.full((8, 4), 2.0))
    return cache.tolist(), weight.grad.tolist()


compiled, (forward, _backward) = run_and_get_code(run, torch.compile(step))
sys.exit(int(compiled != run(step) or forward.count("= empty_strided_cpu((8, 4)") != 1))
