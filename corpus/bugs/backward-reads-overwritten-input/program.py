"""The gradient is computed from the value that the forward left in x, and not the one it used."""

import sys

import torch


def program(x, w):
    scale = x * 2
    x.add_(1)
    return scale * w


def run(fn):
    w = torch.ones(4, requires_grad=True)
    fn(torch.arange(4.0), w).sum().backward()
    return w.grad.tolist()


eager, compiled = run(program), run(torch.compile(program))
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(int(eager != compiled))
