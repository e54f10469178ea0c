"""An in-place foreach reads rows that it has already overwritten."""

import sys

import torch


def program(x):
    torch._foreach_add_([x], [x.flip(0)])


def run(function):
    x = torch.arange(8.0).view(4, 2)
    function(x)
    return x.tolist()


eager, compiled = run(program), run(torch.compile(program, fullgraph=True))
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(0 if compiled == eager else 1)
