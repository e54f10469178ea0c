"""Internal: the operations that programs are made of. confirm.py quotes these."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch

ALWAYS = torch.tensor(True)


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
    return defined


def conditional(body: Any, reads: Any, group: str) -> Any:
    """A `torch.cond` with a collective inside."""

    def branch(*tensors: Any) -> Any:
        functional = torch.ops._c10d_functional
        return functional.wait_tensor(functional.all_reduce(body(list(tensors)), "sum", group))

    return torch.cond(ALWAYS, branch, branch, tuple(reads))


def shard_dim_alltoall(*arguments: Any) -> Any:
    """The one collective that Inductor takes to be synchronous."""
    return torch.ops._dtensor.shard_dim_alltoall(*arguments)
