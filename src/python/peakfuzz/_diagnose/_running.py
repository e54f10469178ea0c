"""Internal: runs a part of a model and compares two runs. repro.py quotes these functions."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch

from peakfuzz.compile._checks import Observation, differing


def observe(
    function: Callable[..., Any],
    inputs: Sequence[Any],
    grad: bool = False,
    inference: bool = False,
    autocast: str = "",
    computed: Sequence[int] = (),
) -> Observation:
    """The results, the inputs afterwards and their gradients. `computed` inputs are no leaves, so may be written."""
    torch.manual_seed(0)
    given = list(inputs)
    for i in computed if grad else ():
        given[i] = torch.empty_strided(given[i].shape, given[i].stride(), dtype=given[i].dtype).copy_(given[i])
    casting = torch.autocast("cpu", getattr(torch, autocast or "bfloat16"), enabled=bool(autocast))
    with torch.inference_mode(inference), torch.set_grad_enabled(grad), casting:
        results = torch.utils._pytree.tree_leaves(function(*given))
    seen = {f"result {i}": x for i, x in enumerate(results)} | {f"x{i}": x for i, x in enumerate(given)}
    leaves = {f"x{i}.grad": x for i, x in enumerate(inputs) if grad and getattr(x, "requires_grad", False)}
    roots = {i: x for i, x in enumerate(results) if getattr(x, "requires_grad", False)}
    if leaves and roots:
        seeds = [cotangent(x, i) for i, x in roots.items()]
        found = torch.autograd.grad(list(roots.values()), list(leaves.values()), seeds, materialize_grads=True)
        seen |= dict(zip(leaves, found, strict=True))
    return {name + part: x for name, value in seen.items() for part, x in plain_tensors(value).items()}


def cotangent(result: Any, seed: int) -> Any:
    if hasattr(result, "__tensor_flatten__"):
        return result.detach().clone()
    return torch.randn(result.shape, generator=torch.Generator().manual_seed(seed)).to(result.dtype)


def plain_tensors(value: Any) -> dict[str, Any]:
    if isinstance(value, (int, float)):
        return {"": torch.tensor(value)}
    if not isinstance(value, torch.Tensor):
        return {}
    if hasattr(value, "__tensor_flatten__"):
        parts = {name: plain_tensors(getattr(value, name)) for name in value.__tensor_flatten__()[0]}
        return {f".{name}{inner}": x for name, found in parts.items() for inner, x in found.items()}
    return {"": torch.view_as_real(value.detach().resolve_conj()) if value.is_complex() else value.detach()}


def differs(eager: Observation, compiled: Observation, name: str, tolerance: float, jumps: int) -> str | None:
    """Rounding may move each element by `tolerance`, and make `jumps` of them jump further."""
    right, got = eager[name], compiled.get(name)
    if got is None or (got.dtype, got.shape) != (right.dtype, right.shape):
        kind = "missing" if got is None else f"{got.dtype}{list(got.shape)}"
        return f"{name} is {kind}, but {right.dtype}{list(right.shape)} in eager mode."
    is_off = differing(right, got, (tolerance, []) if right.is_floating_point() else None)
    if is_off.sum() <= jumps:
        return None
    furthest = (right.double() - got.double()).abs().flatten()[is_off].max()
    return f"{name} differs from eager's in {is_off.sum()} of {right.numel()} elements, by up to {furthest:.3g}."


def made_up(shape: Sequence[int], dtype: Any, low: float, high: float, seed: int) -> Any:
    """Whole numbers count up, since an index that is repeated leaves a write undefined."""
    if not (dtype.is_floating_point or dtype.is_complex):
        return (torch.arange(torch.Size(shape).numel()) % (int(high - low) + 1) + int(low)).view(shape).to(dtype)
    wide = torch.complex128 if dtype.is_complex else torch.float64
    return (low + (high - low) * torch.rand(shape, dtype=wide, generator=torch.Generator().manual_seed(seed))).to(dtype)


def stand_in(name: str, schema: str, written: list[str], results: Any) -> Any:
    """An opaque operation like one of the model's. What it gives depends on all that it reads."""
    parameters = [parameter.name for parameter in torch._C.parse_schema(name + schema).arguments]

    def fake(*_args: Any, **_kwargs: Any) -> Any:
        return results()

    def body(*args: Any, **kwargs: Any) -> Any:
        named, leaves = dict(zip(parameters, args, strict=False)) | kwargs, torch.utils._pytree.tree_leaves
        mix = sum(float(x.abs().double().mean().nan_to_num()) for x in leaves(named) if isinstance(x, torch.Tensor))
        for x in leaves([named.get(name) for name in written]):
            if x is not None:
                x.copy_(x * 2 + 1)
        return torch.utils._pytree.tree_map_only(torch.Tensor, lambda x: x.fill_(mix), results())

    operation = torch.library.custom_op(f"stand_in::{name}", body, mutates_args=written, schema=schema)
    operation.register_fake(fake)
    return operation


def while_loop(more: Any, body: Any, carried: Any, further: Any, **_notes: Any) -> Any:
    """Takes what Dynamo gives its own operation, which it cannot always trace again."""
    return torch.while_loop(lambda *now: more(*now, *further), lambda *now: body(*now, *further), carried)


def with_alike_ranks(rank: int, world_size: int, groups: int) -> None:
    """Collectives act as if every rank had this one's data, and nothing is sent."""
    if not torch.distributed.is_initialized():
        from torch.testing._internal.distributed.fake_pg import FakeStore

        torch.distributed.init_process_group("fake", rank=rank, world_size=world_size, store=FakeStore())
        for _ in range(1, groups):
            torch.distributed.new_group()
    group_named = torch.distributed.distributed_c10d._resolve_process_group

    def reduced(x: Any, how: str, group: Any) -> Any:
        size = (group_named(group) if isinstance(group, str) else group).size()
        return (x * size if how == "sum" else x**size if how == "product" else x.clone()).to(x.dtype).contiguous()

    def gathered(x: Any, size: int, _group: Any) -> Any:
        return torch.cat([torch.atleast_1d(x)] * size).contiguous()

    def scattered(x: Any, how: str, size: int, group: Any) -> Any:
        return reduced(x.chunk(size)[(group_named(group) if isinstance(group, str) else group).rank()], how, group)

    def exchanged(x: Any, received: list[int], _sent: list[int], _group: Any) -> Any:
        return x[torch.arange(sum(received)) % len(x)].contiguous()

    def each(kernel: Any, xs: list[Any], *args: Any) -> list[Any]:
        return [kernel(x, *args) for x in xs]

    kernels: dict[str, Any] = {
        "all_reduce": reduced,
        "all_gather_into_tensor": gathered,
        "reduce_scatter_tensor": scattered,
    }
    kernels |= {f"{name}_coalesced": functools.partial(each, kernel) for name, kernel in kernels.items()}
    kernels |= {
        "all_reduce_": lambda x, *args: x.copy_(reduced(x, *args)),
        "all_reduce_coalesced_": lambda xs, *args: [x.copy_(reduced(x, *args)) for x in xs],
        "all_gather_into_tensor_out": lambda *args, out: out.copy_(gathered(*args).view(out.shape)),
        "reduce_scatter_tensor_out": lambda *args, out: out.copy_(scattered(*args).view(out.shape)),
        "all_to_all_single": exchanged,
        "broadcast": lambda x, *_: x.clone(memory_format=torch.contiguous_format),
        "broadcast_": lambda x, *_: x,
        "wait_tensor": lambda x: x,
    }
    LIBRARIES.append(torch.library.Library("_c10d_functional", "IMPL"))
    for name, kernel in kernels.items():
        if hasattr(torch.ops._c10d_functional, name):
            LIBRARIES[-1].impl(name, kernel, "CPU")


LIBRARIES = []  # type: list[Any]
