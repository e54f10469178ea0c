"""A read of an in-place custom operation's argument sees a write that comes after it."""

import sys

import torch


@torch.library.custom_op("example::increment", mutates_args=["x"], tags=torch.Tag.inplace)
def increment(x: torch.Tensor) -> torch.Tensor:
    return x.add_(1)


def program(x):
    increment(x)
    y = x @ x
    x.add_(1)
    return y + 1


eager, compiled = program(torch.zeros(4, 4)), torch.compile(program)(torch.zeros(4, 4))
print("eager:   ", eager[0].tolist())
print("compiled:", compiled[0].tolist())
sys.exit(int(not torch.equal(eager, compiled)))
