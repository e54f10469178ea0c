"""A branch of a cond gathers into out=, and the write is lost."""

import sys

import torch


def program(x, index, out, cond):
    def gather():
        torch.gather(x, 0, index, out=out)
        return x + 1

    cond(x.sum() > 0, gather, lambda: x - 1)


def run(fn, cond):
    out = torch.zeros(2)
    with torch.no_grad():
        fn(torch.tensor([1.0, 2.0]), torch.tensor([1, 0]), out, cond)
    return out.tolist()


eager = run(program, lambda flag, then, otherwise: then() if flag else otherwise())
compiled = run(torch.compile(program), torch.cond)
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(int(eager != compiled))
