"""An in-place foreach in a branch of a cond makes the compile raise."""

import sys

import torch


def program(x, flag):
    def update():
        torch._foreach_add_([x], 1)
        return x + 1

    return torch.cond(flag, update, lambda: x + 2, ())


with torch.no_grad():
    try:
        compiled = torch.compile(program, fullgraph=True)(torch.zeros(4), torch.tensor(True)).tolist()
    except Exception as error:
        compiled = str(error)[:200]
print("expected:", [2.0] * 4)
print("compiled:", compiled)
sys.exit(int(compiled != [2.0] * 4))
