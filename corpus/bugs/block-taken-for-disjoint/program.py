"""index_copy returns a new tensor, but compiled, it also writes the matrix that its operand is a block of."""

import sys

import torch


def program(x, index, row):
    return x[1:, 1:].index_copy(0, index, row)


def run(fn):
    x = torch.zeros(3, 3)
    fn(x, torch.tensor([0]), torch.ones(1, 2))
    return x.tolist()


eager, compiled = run(program), run(torch.compile(program))
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(int(eager != compiled))
