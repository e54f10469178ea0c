"""With dynamic shapes, a custom write to the last column lands in the first."""

import sys

import torch


@torch.library.custom_op("example::increment", mutates_args=["x"])
def increment(x: torch.Tensor) -> None:
    x.add_(1)


def program(x):
    increment(x[:, -1])
    return x


eager, compiled = (fn(torch.zeros(2, 4)).tolist() for fn in (program, torch.compile(program, dynamic=True)))
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(int(eager != compiled))
