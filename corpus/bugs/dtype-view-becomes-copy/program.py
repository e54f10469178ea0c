"""A view of some rows as a narrower dtype does not share its base's memory."""

import sys

import torch


def program(x):
    t = x + 1
    return t, t[1::2].view(torch.int16)


def run(function):
    base, view = function(torch.zeros(4, 2))
    view.zero_()
    return base.tolist()


eager, compiled = run(program), run(torch.compile(program, fullgraph=True))
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(0 if compiled == eager else 1)
