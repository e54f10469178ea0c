"""A custom operation that writes a slice of an input writes other elements, if that input is a slice too."""

import sys

import torch


@torch.library.custom_op("example::negate", mutates_args=["x"])
def negate(x: torch.Tensor) -> None:
    x.neg_()


def program(x):
    negate(x[:2])


def run(fn):
    x = torch.arange(8.0)
    fn(x[2:])
    return x.tolist()


eager, compiled = run(program), run(torch.compile(program))
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(int(eager != compiled))
