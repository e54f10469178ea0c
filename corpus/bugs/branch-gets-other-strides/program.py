"""A transposed input is overwritten and then written in a cond, and the compiled function raises."""

import sys

import torch


def program(x, flag):
    x.copy_(x @ x)

    def negate():
        x.neg_()
        return flag.clone()

    return torch.cond(flag, negate, lambda: flag.clone())


def run(fn):
    x = torch.arange(4.0).view(2, 2).t()
    with torch.no_grad():
        fn(x, torch.tensor(True))
    return x.tolist()


eager, compiled = run(program), run(torch.compile(program))
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(int(eager != compiled))
