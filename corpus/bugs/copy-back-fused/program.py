"""After an indexed write, the copy back into an input overwrites rows that it has yet to read."""

import sys

import torch


def program(x, rows, values):
    x[rows] = values
    x.copy_(x.flip(0))


def run(function):
    x = torch.arange(8.0).view(4, 2)
    function(x, torch.tensor([1]), torch.full((1, 2), 50.0))
    return x.tolist()


eager, compiled = run(program), run(torch.compile(program, fullgraph=True))
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(0 if compiled == eager else 1)
