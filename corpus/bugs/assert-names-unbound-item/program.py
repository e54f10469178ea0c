"""A generated assertion names a symbol that nothing defines."""

import sys

import torch

torch._dynamo.config.capture_scalar_outputs = True
torch._dynamo.config.capture_dynamic_output_shape_ops = True


def program(x, n):
    return x[x > 5][n.item() :].amax(0, True)


def run(function):
    return function(torch.arange(16.0), torch.tensor(2)).tolist()


eager = run(program)
try:
    compiled = run(torch.compile(program, fullgraph=True))
except NameError as error:
    compiled = repr(error)
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(0 if compiled == eager else 1)
