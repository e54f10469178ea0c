"""An all-gather is issued before the all-reduce inside an earlier cond."""

import sys

import torch
from torch.testing._internal.distributed.fake_pg import FakeStore

torch.distributed.init_process_group("fake", rank=0, world_size=2, store=FakeStore())
c10d = torch.ops._c10d_functional


def program(p, x, y, w):
    chosen = torch.cond(p, lambda: c10d.wait_tensor(c10d.all_reduce(x, "sum", "0")) @ x, lambda: x @ x)
    return chosen, c10d.wait_tensor(c10d.all_gather_into_tensor(y, 2, "0")) @ w


def collectives(function):
    inputs = torch.tensor(True), torch.ones(8, 8), torch.ones(4, 8), torch.ones(8, 8)
    function(*inputs)
    with torch.profiler.profile() as profile:
        function(*inputs)
    names = (event.name for event in profile.events())
    return list(dict.fromkeys(kind for name in names for kind in ("all_reduce", "all_gather") if kind in name))


eager, compiled = collectives(program), collectives(torch.compile(program))
print("eager", eager, "compiled", compiled)
sys.exit(int(eager != compiled))
