"""An index_fill_ of a slice fails to compile."""

import sys

import torch


def program(x, index):
    return x[:, :2].index_fill_(1, index, 1).sum()


print("eager:   ", program(torch.zeros(2, 4), torch.tensor([1])))
try:
    print("compiled:", torch.compile(program)(torch.zeros(2, 4), torch.tensor([1])))
except RuntimeError as error:
    print("compiled:", str(error).splitlines()[:2])
    sys.exit(1)
