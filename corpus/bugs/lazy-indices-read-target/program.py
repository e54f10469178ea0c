"""An indexed write computes its indices from elements that it has already overwritten."""

import sys

import torch


def program(p, v):
    p[p[:-1] + 1] = v


def run(fn):
    p = torch.arange(33)
    fn(p, torch.arange(32) % 2)
    return p.tolist()


eager, compiled = run(program), run(torch.compile(program))
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(int(eager != compiled))
