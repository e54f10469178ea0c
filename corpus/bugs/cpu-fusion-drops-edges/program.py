"""A sort sees a write that comes after it."""

import sys

import torch


def program(x):
    t = x.sort(dim=1, stable=True).values
    x.tril_()
    return t


def run(function):
    return function(torch.arange(1.0, 17.0).view(4, 4)).tolist()


eager, compiled = run(program), run(torch.compile(program, fullgraph=True))
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(0 if compiled == eager else 1)
