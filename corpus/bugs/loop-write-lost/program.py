"""A while_loop's write to a tensor that it does not carry is lost."""

import sys

import torch


def program(calls, x):
    def body(step, value):
        calls.add_(1)
        return step + 1, value * 2

    torch.while_loop(lambda step, value: step < 3, body, (torch.tensor(0), x))


def run(function):
    calls = torch.zeros(2)
    with torch.no_grad():
        function(calls, torch.ones(4))
    return calls.tolist()


eager, compiled = run(program), run(torch.compile(program, fullgraph=True))
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(0 if compiled == eager else 1)
