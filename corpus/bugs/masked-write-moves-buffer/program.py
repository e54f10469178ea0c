"""An indexed write lands on top of the masked write that follows it."""

import sys

import torch


def program(x, columns, values, mask):
    t = x.index_copy(1, columns, values)
    t[mask] = 5.0
    return t


def run(function):
    mask = torch.ones(2, 4, dtype=torch.bool)
    return function(torch.zeros(2, 4), torch.tensor([1]), torch.ones(2, 1), mask).tolist()


eager, compiled = run(program), run(torch.compile(program, fullgraph=True))
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(0 if compiled == eager else 1)
