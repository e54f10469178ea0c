"""A copy into a slice reads elements that it has just overwritten."""

import sys

import torch


def program(x):
    x[1:].copy_(x.flip(1)[1:4])


def run(function):
    x = torch.arange(16.0).view(4, 4)
    function(x)
    return x.tolist()


eager, compiled = run(program), run(torch.compile(program, fullgraph=True))
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(0 if compiled == eager else 1)
