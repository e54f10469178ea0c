"""A value that was computed before a custom operation's write is computed again from the new contents."""

import sys

import torch


@torch.library.custom_op("example::accumulate", mutates_args=["x"])
def accumulate(x: torch.Tensor, y: torch.Tensor) -> None:
    x.add_(y.sum())


def program(x):
    t = x + 1
    accumulate(x, t)
    return t * 2


def run(function):
    return function(torch.arange(4.0)).tolist()


eager, compiled = run(program), run(torch.compile(program, fullgraph=True))
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(0 if compiled == eager else 1)
