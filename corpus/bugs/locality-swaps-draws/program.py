"""Two random draws change places, though fallback_random promises eager's numbers."""

import sys

import torch
import torch._inductor.config

torch._inductor.config.fallback_random = True


def program(x):
    first = torch.randint(1000, (5,))
    second = torch.randint(1000, (5,))
    return (x + second) * first


def run(fn):
    torch.manual_seed(7)
    return fn(torch.arange(5)).tolist()


eager, compiled = run(program), run(torch.compile(program))
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(int(eager != compiled))
