"""The backward overwrites a result of the forward."""

import sys

import torch


def program(x):
    shifted = x + 1
    return torch.stack([shifted]), x * shifted


def run(fn):
    stacked, product = fn(torch.arange(4.0, requires_grad=True))
    (stacked.sum() + product.sum()).backward()
    return stacked.tolist()


eager, compiled = run(program), run(torch.compile(program))
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(int(eager != compiled))
