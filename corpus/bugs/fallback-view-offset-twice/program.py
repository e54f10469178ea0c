"""A custom operation writes the int16 view of a slice, and the slice gets other values."""

import sys

import torch


@torch.library.custom_op("example::increment", mutates_args=["x"])
def increment(x: torch.Tensor) -> None:
    x.add_(1)


def program(x):
    h = x.to(torch.int32)
    increment(h[1:].view(torch.int16))
    return h


eager, compiled = (fn(torch.arange(6.0).view(3, 2)).tolist() for fn in (program, torch.compile(program)))
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(int(eager != compiled))
