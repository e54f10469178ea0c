"""A write to the result of an in-place custom operation never reaches its argument."""

import sys

import torch


@torch.library.custom_op("example::increment", mutates_args=["x"], tags=torch.Tag.inplace)
def increment(x: torch.Tensor) -> torch.Tensor:
    return x.add_(1)


def program(x):
    increment(x).add_(1)


def run(fn):
    x = torch.zeros(4)
    fn(x)
    return x.tolist()


eager, compiled = run(program), run(torch.compile(program))
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(int(eager != compiled))
