"""y is copied into a row of a detached tensor, and gets no gradient through that row."""

import sys

import torch


def program(x, y):
    detached = (x + 1).detach()
    first, second = detached[0], detached[1]
    first.copy_(y)
    return first, second


def run(fn):
    x, y = torch.ones(2, 2, requires_grad=True), torch.ones(2, requires_grad=True)
    first, _ = fn(x, y)
    (first.sum() + y.sum()).backward()
    return y.grad.tolist()


eager, compiled = run(program), run(torch.compile(program))
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(int(eager != compiled))
