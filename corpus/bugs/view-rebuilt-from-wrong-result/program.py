"""With overlapping inputs, a view of one result is returned as a view of another."""

import sys

import torch


def program(x, y, w):
    x.add_(1)
    shifted = y + 1
    doubled = w * 2
    return shifted, doubled, doubled[:2]


def run(fn):
    storage, w = torch.arange(6.0), torch.full((4,), 50.0, requires_grad=True)
    return fn(storage[:4], storage[2:], w)[2].tolist()


eager, compiled = run(program), run(torch.compile(program))
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(int(eager != compiled))
