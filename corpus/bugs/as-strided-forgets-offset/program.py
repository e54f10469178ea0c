"""An as_strided of an input that is a slice reads other elements."""

import sys

import torch


def program(x):
    return x.as_strided((2,), (1,), 3) + 1


x = torch.arange(8.0)[2:]
eager, compiled = program(x), torch.compile(program)(x)
print("eager:   ", eager.tolist())
print("compiled:", compiled.tolist())
sys.exit(int(not torch.equal(eager, compiled)))
