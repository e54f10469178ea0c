"""A result and its clone are one tensor, so a write to one changes the other."""

import sys

import torch


def program(x):
    first = (x + 1).clone()
    return first, first.clone()


def run(fn):
    first, second = fn(torch.arange(4.0))
    first.zero_()
    return second.tolist()


eager, compiled = run(program), run(torch.compile(program))
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(int(eager != compiled))
