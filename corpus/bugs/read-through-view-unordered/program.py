"""A read through a view, between two writes, sees the second one."""

import sys

import torch


@torch.library.custom_op("example::accumulate", mutates_args=["x"])
def accumulate(x: torch.Tensor, y: torch.Tensor) -> None:
    x.add_(y.sum())


def program(cache, b):
    k = b @ b
    accumulate(cache, k)
    result = torch.view_as_complex(cache) * 2
    accumulate(cache, k)
    return result


def run(function):
    return function(torch.ones(4, 2), torch.ones(2, 2)).tolist()


eager, compiled = run(program), run(torch.compile(program, fullgraph=True))
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(0 if compiled == eager else 1)
