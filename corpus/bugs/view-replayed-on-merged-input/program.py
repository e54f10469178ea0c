"""A view of an input that overlaps a written one is taken from their whole storage."""

import sys

import torch


def program(x, y):
    x.add_(1)
    return y[:2]


def run(fn):
    storage = torch.arange(6.0)
    return fn(storage[:4], storage[2:]).tolist()


eager, compiled = run(program), run(torch.compile(program))
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(int(eager != compiled))
