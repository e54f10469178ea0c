"""x gets its old value back from a clone, and then sees a write to that clone."""

import sys

import torch


def program(x, index):
    saved = x.clone()
    x.copy_(saved)
    saved[index] = 0
    return saved + 1


def run(fn):
    x = torch.ones(4)
    fn(x, torch.tensor([1]))
    return x.tolist()


eager, compiled = run(program), run(torch.compile(program))
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(int(eager != compiled))
