"""Exits 1 unless a write to one of two disjoint views compiles, and leaves the other alone."""

import sys

import torch


def write_and_read(a, b):
    a.add_(1)
    return b * 2


def halves(function, rows):
    x = torch.arange(rows * 6.0).view(rows, 6)
    return function(*x.chunk(2)).tolist(), x.tolist()


def columns_in_a_branch(x, flag):
    return torch.cond(flag, write_and_read, lambda _, b: -b, (x[:, 0].detach(), x[:, 1]))


# Such tensors have no base, and the second call makes their sizes symbolic.
with torch.inference_mode():
    compiled = torch.compile(write_and_read)
    right = [halves(compiled, rows) == halves(write_and_read, rows) for rows in (8, 10, 14)]
with torch.no_grad():
    x = torch.ones(3, 2)
    result = torch.compile(columns_in_a_branch, fullgraph=True)(x, torch.tensor(True))
    right += [result.tolist() == [2, 2, 2], x.tolist() == [[2, 1]] * 3]
sys.exit(int(not all(right)))
