"""The backward asserts strides that its incoming gradient does not have."""

import sys

import torch


def program(x):
    t = x.unbind(1)[2]
    return t, t.floor()


def run(function):
    x = torch.ones(4, 4, requires_grad=True)
    sum(function(x)).sum().backward()
    return x.grad.tolist()


eager = run(program)
try:
    compiled = run(torch.compile(program, fullgraph=True))
except AssertionError as error:
    compiled = repr(error)
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(0 if compiled == eager else 1)
