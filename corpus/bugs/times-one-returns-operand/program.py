"""Multiplying by ones returns the input itself, so a write to the result changes the input."""

import sys

import torch


def program(x):
    return x * torch.ones(4)


def run(fn):
    x = torch.arange(4.0)
    fn(x).zero_()
    return x.tolist()


eager, compiled = run(program), run(torch.compile(program))
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(int(eager != compiled))
