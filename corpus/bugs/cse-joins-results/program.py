"""In training, the results of two equal sorts are one tensor."""

import sys

import torch


def program(x):
    return x.sort()[0], x.sort()[0]


def run(fn):
    first, second = fn(torch.arange(4.0, requires_grad=True))
    first.detach().zero_()
    return second.tolist()


eager, compiled = run(program), run(torch.compile(program))
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(int(eager != compiled))
