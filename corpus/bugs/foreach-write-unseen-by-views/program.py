"""The gradient of a view leaves out an in-place foreach on its base."""

import sys

import torch


def program(x):
    base = x + 1
    view = base[:2]
    torch._foreach_mul_([base], 5)
    return view


def run(fn):
    x = torch.ones(4, requires_grad=True)
    fn(x).sum().backward()
    return x.grad.tolist()


eager, compiled = run(program), run(torch.compile(program))
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(int(eager != compiled))
