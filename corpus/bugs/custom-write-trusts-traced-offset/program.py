"""x is a slice of a larger tensor. After x[:] = h, a custom write to a view of x misses some elements."""

import sys

import torch


@torch.library.custom_op("example::clear", mutates_args=["x"])
def clear(x: torch.Tensor) -> None:
    x.zero_()


def program(x, y):
    x[0:].copy_(y + 1)
    clear(x.t()[0])


def run(fn):
    x = torch.arange(8.0)
    fn(x[2:].view(3, 2), torch.ones(3, 2))
    return x.tolist()


eager, compiled = run(program), run(torch.compile(program))
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(int(eager != compiled))
