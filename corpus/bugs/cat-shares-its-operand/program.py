"""A write to an operand of a cat changes the cat's result."""

import sys

import torch


def program(x, rows, values):
    t = x + 1
    both = torch.cat([x, t])
    t[rows] = values
    return both, t


def run(function):
    return function(torch.zeros(2, 2), torch.tensor([1]), torch.full((1, 2), 50.0))[0].tolist()


eager, compiled = run(program), run(torch.compile(program, fullgraph=True))
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(0 if compiled == eager else 1)
