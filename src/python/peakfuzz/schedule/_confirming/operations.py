"""Internal: what the program in a confirm.py is made of. The script quotes these."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import distributed
from torch._inductor import config
from torch._inductor.virtualized import V
from torch.testing._internal.distributed.fake_pg import FakeStore

from peakfuzz.schedule._confirming.watching import labels

ALWAYS = torch.tensor(True)


def process_groups(rank: int, count: int) -> list[str]:
    """Unless this process is a real rank, it becomes a fake one. Returns the names of the groups, the world first."""
    if distributed.is_initialized() and distributed.get_backend() == "fake":
        distributed.destroy_process_group()
    if not distributed.is_initialized():
        distributed.init_process_group("fake", rank=rank, world_size=2, store=FakeStore())
    return [
        group.group_name for group in [distributed.group.WORLD, *(distributed.new_group() for _ in range(1, count))]
    ]


def set_running_times(times: dict[str, float]) -> None:
    """A compile for the CPU has no estimates of its own."""
    config.estimate_op_runtime = lambda node: times.get(labels(V.graph.scheduler.nodes).get(node, ""), 0)


def run_inference(function: Any, sizes: list[int]) -> list[Any]:
    """The inputs count as results, since a step may overwrite one."""
    torch.manual_seed(0)
    inputs = [torch.ones(size) for size in sizes]
    return [*function(*inputs), *inputs]


def run_backward(function: Any, sizes: list[int]) -> list[Any]:
    parameters = [torch.ones(size, requires_grad=True) for size in sizes]
    results = function(*parameters)
    results = [results] if isinstance(results, torch.Tensor) else results
    return list(torch.autograd.grad(results, parameters, [torch.ones_like(each) for each in results]))


def operation(name: str, makes: Sequence[int] = (), writes: bool = False, random: bool = False) -> Any:
    """A custom operation. What it makes, and what it writes, depends on all it reads."""

    def results(new: Any) -> Any:
        return tuple(map(new, makes)) if len(makes) > 1 else new(makes[0]) if makes else None

    def kernel(reads: Any, targets: Any = ()) -> Any:
        value = 1 + sum(float(tensor[0]) for tensor in [*reads, *targets] if len(tensor)) % 1000
        value += float(torch.randint(1000, [])) if random else 0
        for tensor in targets:
            tensor.fill_(value + 100)
        return results(lambda size: torch.full([size], float(value)))

    arguments = "Tensor[] reads, Tensor(a!)[] targets" if writes else "Tensor[] reads"
    returns = "Tensor" if len(makes) == 1 else "(" + ", ".join(["Tensor"] * len(makes)) + ")"
    schema, mutated = f"({arguments}) -> {returns}", ["targets"] if writes else []
    tags = [torch.Tag.nondeterministic_seeded] if random else []
    defined = torch.library.custom_op(f"example::{name}", kernel, mutates_args=mutated, schema=schema, tags=tags)
    defined.register_fake(lambda *_: results(torch.empty))
    return getattr(torch.ops.example, name).default


def conditional(body: Any, reads: Any, group: str) -> Any:
    """A `torch.cond` with a collective inside."""

    def branch(*tensors: Any) -> Any:
        functional = torch.ops._c10d_functional
        return functional.wait_tensor(functional.all_reduce(body(list(tensors)), "sum", group))

    return torch.cond(ALWAYS, branch, branch, tuple(reads))


def shard_dim_alltoall(*arguments: Any) -> Any:
    """The one collective that Inductor takes to be synchronous."""
    return torch.ops._dtensor.shard_dim_alltoall(*arguments)
