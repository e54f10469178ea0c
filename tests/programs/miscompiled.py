"""Compiles the graphs that its arguments name, after the path of a log."""

import sys

import torch
from torch.testing._internal.distributed.fake_pg import FakeStore

c10d = torch.ops._c10d_functional


@torch.library.custom_op("model::remember", mutates_args=["seen"])
def remember(seen: torch.Tensor, x: torch.Tensor) -> None:
    seen.add_(x.sum())
    log.write("remembered\n")
    log.flush()


def sound(x, weight, seen):
    remember(seen, x)
    return torch.nn.functional.dropout(x @ weight, 0.5).tanh()


def shifted(history, x):
    scaled = (x * 3).sin()
    older = history[:-2].clone()
    history[2:] = older
    return scaled + history.sum()


def gathers(flag, x, shard):
    chosen = torch.cond(flag, lambda: c10d.wait_tensor(c10d.all_gather_into_tensor(x[:2], 2, "0")) @ x, lambda: x @ x)
    return chosen, c10d.wait_tensor(c10d.all_gather_into_tensor(shard, 2, "0")) @ x


def refuse(graph):
    if any("cos" in str(node.target) for node in graph.nodes):
        raise KeyError("no cosine")


with open(sys.argv[1], "w") as log:
    torch.manual_seed(3)
    if "sound" in sys.argv:
        weight, seen = torch.randn(8, 8, requires_grad=True), torch.zeros(2)
        torch.compile(sound)(torch.randn(4, 8), weight, seen).sum().backward()
        print(weight.grad.sum().item(), seen.tolist(), torch.rand(1).item())
    if "plain" in sys.argv:
        torch.compile(lambda x: torch.mm(x, torch.rand_like(x)))(torch.randn(4, 4))
    if "shifted" in sys.argv:
        torch.compile(shifted)(torch.full((7, 8), 0.987654) * torch.arange(7)[:, None], torch.randn(8))
    if "raises" in sys.argv:
        torch.compile(lambda x: (x + 1).cos() * 2, options={"post_grad_custom_post_pass": refuse})(torch.ones(3))
    if "gathers" in sys.argv:
        torch.distributed.init_process_group("fake", rank=0, world_size=2, store=FakeStore())
        torch.compile(gathers)(torch.tensor(True), torch.ones(4, 4), torch.ones(2, 4))
