"""Two results are views of one tensor, but a write to one does not show in the other."""

import sys

import torch


def program(x):
    h = x + 1
    whole = h.squeeze(1)
    h.add_(1)
    return whole, whole[1]


def run(fn):
    whole, row = fn(torch.zeros(2, 2))
    row.zero_()
    return whole.tolist()


eager, compiled = run(program), run(torch.compile(program))
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(int(eager != compiled))
