"""After an update of another input, a roll in place reads what it has just written."""

import sys

import torch


def program(x, y):
    x.add_(1)
    y.copy_(y.roll(1, 0))


def run(fn):
    y = torch.arange(33.0)
    fn(torch.zeros(33), y)
    return y.tolist()


eager, compiled = run(program), run(torch.compile(program))
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(int(eager != compiled))
