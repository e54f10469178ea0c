"""A view of h and h.detach() are returned, and no gradient reaches w."""

import sys

import torch


def program(x, w):
    h = x * w
    return h.t(), h.detach()


def run(fn):
    w = torch.ones(2, 2, requires_grad=True)
    fn(torch.ones(2, 2), w)[0].sum().backward()
    return w.grad if w.grad is None else w.grad.tolist()


eager, compiled = run(program), run(torch.compile(program))
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(int(eager != compiled))
