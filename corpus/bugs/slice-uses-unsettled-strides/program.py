"""A slice whose end comes from data takes the wrong elements of a transposed tensor."""

import sys

import torch

torch._dynamo.config.capture_scalar_outputs = True


def program(x, n):
    return (x + 1)[: n.item()]


def run(function):
    return function(torch.arange(12.0).view(4, 3).t(), torch.tensor(2)).tolist()


eager, compiled = run(program), run(torch.compile(program, fullgraph=True))
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(0 if compiled == eager else 1)
