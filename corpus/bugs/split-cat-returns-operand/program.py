"""A cat of a split is taken for its operand, and sees a later write to it."""

import sys

import torch


def program(x):
    y = torch.cat(x.split([1, 3], 1), 1)
    x.add_(1)
    return y


eager, compiled = (fn(torch.zeros(2, 4)).tolist() for fn in (program, torch.compile(program)))
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(int(eager != compiled))
