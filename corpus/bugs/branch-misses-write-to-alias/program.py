"""A branch negates h through a view, and then reads the old h."""

import sys

import torch


def program(x, cond):
    h = x + 1
    view = h[:]

    def negate_and_read():
        negated = -h
        view.copy_(negated)
        return h + negated

    return cond(x.sum() > 0, negate_and_read, lambda: -h)


with torch.no_grad():
    eager = program(torch.ones(2), lambda flag, then, otherwise: then() if flag else otherwise()).tolist()
    compiled = torch.compile(program)(torch.ones(2), torch.cond).tolist()
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(int(eager != compiled))
