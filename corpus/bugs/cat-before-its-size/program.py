"""The buffer of a cat is allocated before a size from data is known."""

import sys

import torch

torch._dynamo.config.capture_scalar_outputs = True


def program(x, n):
    return torch.cat([x @ x, x[n.item() :]])


def run(function):
    return function(torch.ones(4, 4), torch.tensor(2)).tolist()


eager = run(program)
try:
    compiled = run(torch.compile(program, fullgraph=True))
except NameError as error:
    compiled = repr(error)
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(0 if compiled == eager else 1)
