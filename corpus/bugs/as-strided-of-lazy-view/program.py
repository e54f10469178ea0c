"""A custom operation that writes a detached slice gets other elements, and reads out of bounds."""

import sys

import torch


@torch.library.custom_op("example::negate", mutates_args=["x"])
def negate(x: torch.Tensor) -> None:
    x.neg_()


def program(x):
    y = x + 1
    negate(y[1::2].detach())
    return y


eager, compiled = program(torch.arange(8.0)), torch.compile(program)(torch.arange(8.0))
print("eager:   ", eager.tolist())
print("compiled:", compiled.tolist())
sys.exit(int(not torch.equal(eager, compiled)))
