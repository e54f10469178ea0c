"""Training steps to capture: `train.py [--no-kernels] MODEL...`, on the rank that RANK names in a fake group of 4.

It knows nothing of peakfuzz. With --no-kernels, Inductor does everything but run the C++ compiler, so results are junk.
"""

import os
import sys

import torch
import torch.distributed as dist
import torch.distributed._functional_collectives as collectives
from torch import nn
from torch._inductor import async_compile, config, config_comms

RAISE, SINK = "reorder_communication_preserving_peak_memory", "sink_waits_iterative"
RANK, WORLD = int(os.environ.get("RANK", "0")), 4


class Block(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.qkv = nn.Linear(width, 3 * width)
        self.mlp = nn.Sequential(nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width))

    def forward(self, x):
        q, k, v = self.qkv(self.norm(x)).unflatten(-1, (3, 2, -1)).permute(2, 0, 3, 1, 4)
        x = x + nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True).transpose(1, 2).flatten(2)
        return x + self.mlp(x)


class Sharded(nn.Module):
    """Gathers its weight for each use."""

    def __init__(self, width):
        super().__init__()
        self.shard = nn.Parameter(torch.randn(width // WORLD, width))

    def forward(self, x):
        return torch.relu(x @ collectives.all_gather_tensor_autograd(self.shard, 0, dist.group.WORLD))


def step(model, x, **options):
    loss = torch.compile(model, **options)(x.requires_grad_()).square().sum()
    loss.backward()
    print("loss", loss.item().hex(), "then", torch.rand(()).item().hex())


def join_group():
    from torch.testing._internal.distributed.fake_pg import FakeStore

    if not dist.is_initialized():
        dist.init_process_group("fake", rank=RANK, world_size=WORLD, store=FakeStore())


def transformer():
    step(nn.Sequential(Block(16), Block(16)), torch.randn(2, 8, 16), dynamic=False)


def sharded():
    join_group()
    with config.patch(reorder_for_compute_comm_overlap=True, reorder_for_compute_comm_overlap_passes=[RAISE, SINK]):
        step(nn.Sequential(*(Sharded(16) for _ in range(3))), torch.randn(64, 16), dynamic=False)


def uneven():
    """The ranks' batches differ, and so does the room that the overlap passes have."""
    join_group()
    model = nn.Sequential(*(Sharded(16) for _ in range(3))).requires_grad_(False)
    with config.patch(reorder_for_compute_comm_overlap=True, reorder_for_compute_comm_overlap_passes=[RAISE]):
        torch.compile(model)(torch.randn(256 if RANK == 0 else 2, 16))


def drifting():
    """The first node of the backward graph reads a freeable input, and a collective is lifted above it."""
    join_group()
    home = config_comms if hasattr(config_comms, "reorder_iterative_debug_memory_recompute") else config
    layer = Sharded(16)

    def score(x):
        y = torch.utils.checkpoint.checkpoint(layer, x, use_reentrant=False)
        return (y @ y.T).sin()

    with home.patch(reorder_iterative_debug_memory_recompute=True):
        with config.patch(reorder_for_compute_comm_overlap=True, reorder_for_compute_comm_overlap_passes=[RAISE]):
            step(score, torch.randn(64, 16))


def products():
    """It needs no kernel, so its numbers are right with --no-kernels too."""
    step(nn.Sequential(nn.Linear(8, 8, bias=False), nn.Linear(8, 8, bias=False)), torch.randn(4, 8))


def dynamic():
    def grow(x):
        y, _ = torch.cat([x, x]).sort(0)
        return y @ y.T

    step(grow, torch.randn(6, 16), dynamic=True)


def custom():
    """Operations that only this script knows: one with two results, and one that writes in place."""

    @torch.library.custom_op("train::halves", mutates_args=())
    def halves(x: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        return x[:4].clone(), x[4:].clone()

    @torch.library.custom_op("train::double", mutates_args=["x"])
    def double(x: torch.Tensor) -> None:
        x.mul_(2)

    halves.register_fake(lambda x: (torch.empty_like(x[:4]), torch.empty_like(x[4:])))

    def mix(x):
        top, rest = halves(x)
        before = rest @ top.T
        double(rest)
        return before.T @ rest

    print("sum", torch.compile(mix)(torch.randn(12, 8)).sum().item().hex(), "then", torch.rand(()).item().hex())


def aliased():
    """Buffers that alias each other, of which only some are returned: views by fallback kernels, and a `cat`."""

    def rotate(x, w):
        z = torch.view_as_complex((x @ w).view(8, 4, 2))
        return torch.view_as_real(z * z).view(8, 8) @ w

    def join(x, w):
        both = torch.cat([x @ w, w @ x])
        return both, both @ w

    def both_ends(x, w):
        y = x @ w
        return y, torch.view_as_complex(y.view(8, 4, 2)).conj() * 2

    step(lambda x: rotate(x, x.T), torch.randn(8, 8))
    for function in join, both_ends:
        torch.compile(function)(torch.randn(8, 8), torch.randn(8, 8))


def regions():
    @torch.compiler.nested_compile_region
    def layer(x, w):
        return x @ w @ w

    torch.compile(lambda x, w: layer(layer(x, w), w))(torch.randn(4, 4), torch.randn(4, 4))


def branching():
    def choose(flag, x):
        return torch.cond(flag, lambda x: x @ x, lambda x: x @ x @ x, [x])

    torch.compile(choose)(torch.tensor(True), torch.randn(4, 4))


if __name__ == "__main__":
    if "--no-kernels" in sys.argv:
        sys.argv.remove("--no-kernels")
        config.cpp.vec_isa_ok = False
        async_compile.AsyncCompile.cpp_pybinding = lambda *_: lambda *_: None
    if os.environ.get("TORCH_TRACE") and hasattr(config, "reorder_for_peak_memory_debug"):
        config.reorder_for_peak_memory_debug = True
    torch.manual_seed(0)
    for name in sys.argv[1:]:
        globals()[name]()
