"""The backward of a cat uses a size from data that nothing defines."""

import sys

import torch

torch._dynamo.config.capture_scalar_outputs = True


def program(x, y, n):
    return torch.cat([x, y[n.item() :]])


def run(function):
    x, y = torch.ones(4, 4, requires_grad=True), torch.ones(4, 4, requires_grad=True)
    function(x, y, torch.tensor(2)).sum().backward()
    return y.grad.tolist()


eager = run(program)
try:
    compiled = run(torch.compile(program, fullgraph=True))
except NameError as error:
    compiled = repr(error)
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(0 if compiled == eager else 1)
