"""After x.add_(1), a custom write to a view of x misses some elements if x is a slice of a larger tensor."""

import sys

import torch


@torch.library.custom_op("example::clear", mutates_args=["x"])
def clear(x: torch.Tensor) -> None:
    x.zero_()


def program(x):
    view = x.t()
    x.add_(1)
    clear(view)


def run(fn):
    x = torch.arange(8.0)
    fn(x[2:].view(2, 3))
    return x.tolist()


eager, compiled = run(program), run(torch.compile(program))
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(int(eager != compiled))
