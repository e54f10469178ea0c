"""A write that an all-gather needs is lifted with it, above a read of the old value."""

import sys

import torch
from torch.testing._internal.distributed.fake_pg import FakeStore

torch.distributed.init_process_group("fake", rank=0, world_size=2, store=FakeStore())
c10d = torch.ops._c10d_functional


@torch.library.custom_op("demo::bump", mutates_args=["x"])
def bump(x: torch.Tensor) -> None:
    x.add_(100)


def program(x):
    before = x.sort()[0]
    bump(x)
    return before, c10d.wait_tensor(c10d.all_gather_into_tensor(x, 2, "0"))


options = {
    "reorder_for_compute_comm_overlap": True,
    "reorder_for_compute_comm_overlap_passes": ["reorder_communication_preserving_peak_memory"],
}
eager, compiled = (f(torch.ones(4, 4))[0][0, 0].item() for f in (program, torch.compile(program, options=options)))
print("eager", eager, "compiled", compiled)
sys.exit(int(eager != compiled))
