"""Returning a slice of a written input, cut at a size from data, makes the compile raise."""

import sys

import torch

torch._dynamo.config.capture_scalar_outputs = True


def program(x, count):
    x.add_(1)
    return x[count.item() :]


eager = program(torch.arange(4.0), torch.tensor(1)).tolist()
try:
    compiled = torch.compile(program, fullgraph=True)(torch.arange(4.0), torch.tensor(1)).tolist()
except Exception as error:
    compiled = str(error)[:200]
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(int(eager != compiled))
