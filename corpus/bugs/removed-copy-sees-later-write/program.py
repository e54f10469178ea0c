"""A backup of x is taken before x changes, but gets the new value."""

import sys

import torch


def program(x, backup):
    old = x.clone()
    x.add_(1)
    backup.copy_(old)


def run(fn):
    backup = torch.zeros(4)
    fn(torch.arange(4.0), backup)
    return backup.tolist()


eager, compiled = run(program), run(torch.compile(program))
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(int(eager != compiled))
