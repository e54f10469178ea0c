"""Exits 1 unless disjoint views compile, and their graph is not used for views that overlap."""

import contextlib
import sys

import torch


def write_and_read(a, b):
    a.add_(1)
    return b * 2


def halves(function, rows):
    x = torch.arange(rows * 6.0).view(rows, 6)
    return function(*x.chunk(2)).tolist(), x.tolist()


def blocks(function, column):
    x = torch.arange(64.0).view(8, 8).clone()
    return function(x[2:5, column : column + 3], x[:5, :4]).tolist()


def ends_in_a_branch(x, flag):
    return torch.cond(flag, write_and_read, lambda _, b: -b, (x[:4].detach(), x[-4:]))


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
    compiled = torch.compile(ends_in_a_branch, fullgraph=True, dynamic=True)
    right.append(compiled(torch.ones(10), torch.tensor(True)).tolist() == [2] * 4)
    with contextlib.suppress(torch._dynamo.exc.BackendCompilerFailed):
        right.append(compiled(torch.ones(6), torch.tensor(True)).tolist() == [4, 4, 2, 2])
torch._dynamo.reset()
compiled = torch.compile(write_and_read, dynamic=True, backend="aot_eager")
right += [blocks(compiled, column) == blocks(write_and_read, column) for column in (4, 3, 2)]
print(right)
sys.exit(int(not all(right)))
