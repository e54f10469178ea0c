"""h[0] and h.detach()[0] are returned, and the compiled function raises."""

import sys

import torch


def program(x):
    h = x + 1
    return h[0], h.detach()[0]


eager, compiled = (
    [t.item() for t in fn(torch.ones(2, requires_grad=True))] for fn in (program, torch.compile(program))
)
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(int(eager != compiled))
