"""A write through an unfold sets the elements between its windows to 0."""

import sys

import torch


def program(x):
    x.unfold(0, 1, 2).add_(1)


def run(fn):
    x = torch.ones(4)
    fn(x)
    return x.tolist()


eager, compiled = run(program), run(torch.compile(program))
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(int(eager != compiled))
