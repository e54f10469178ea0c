"""A cond fails to compile if a branch returns a copy of a slice."""

import sys

import torch


def program(x, flag):
    return torch.cond(flag, lambda: (x + 1)[2:].clone(), lambda: x[:2] + 1)


arguments = torch.arange(4.0), torch.tensor(True)
print("eager:   ", program(*arguments))
try:
    print("compiled:", torch.compile(program)(*arguments))
except RuntimeError as error:
    print("compiled:", str(error).splitlines()[:2])
    sys.exit(1)
