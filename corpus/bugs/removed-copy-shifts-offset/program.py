"""A custom operation that writes a copy of row 1 is given row 0."""

import sys

import torch


@torch.library.custom_op("example::negate", mutates_args=["x"])
def negate(x: torch.Tensor) -> None:
    x.neg_()


def program(x):
    row = x[1:2].clone()
    negate(row)
    return row


def run(fn):
    return fn(torch.arange(8.0).view(2, 4)).tolist()


eager, compiled = run(program), run(torch.compile(program))
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(int(eager != compiled))
