"""A scatter is done inside an input, which the program then clears."""

import sys

import torch


def program(x, row):
    result = x.select_scatter(row, 0, 1)
    x.zero_()
    return result


def run(fn):
    return fn(torch.ones(2, 3), torch.full((3,), 5.0)).tolist()


eager, compiled = run(program), run(torch.compile(program))
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(int(eager != compiled))
