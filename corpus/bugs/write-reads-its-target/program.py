"""The copy that makes a shift safe is dropped, so the shift reads rows that it has overwritten."""

import sys

import torch


def program(history):
    history[2:] = history[:-2].clone()


def run(fn):
    history = torch.arange(56.0).view(7, 8)
    fn(history)
    return history[:, 0].tolist()


eager, compiled = run(program), run(torch.compile(program))
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(int(eager != compiled))
