"""Internal: the names that a case's source may use. Its custom operations are opaque to the compiler."""

from collections.abc import Callable
from typing import Any

import torch

c10d = torch.ops._c10d_functional


def custom(schema: str, *written: str, **options: Any) -> Callable[[Callable[..., Any]], Any]:
    def define(body: Callable[..., Any]) -> Any:
        name = f"repro::{body.__name__}"
        operation = torch.library.custom_op(name, body, mutates_args=written, schema=schema, **options)
        operation.register_fake(body)
        return operation

    return define


def returning_its_argument(body: Callable[..., Any]) -> Any:
    # Releases without this tag allow no such operation, so there the compiler sees the body.
    if not hasattr(torch.Tag, "inplace"):
        return body
    schema = "(Tensor(a!) x) -> Tensor(a!)"
    return torch.library.custom_op("repro::increment", body, mutates_args=["x"], schema=schema, tags=torch.Tag.inplace)


@custom("(Tensor x) -> Tensor")
def double(x: Any) -> Any:
    return (x * 2).contiguous()


@custom("(Tensor(a!) x, Tensor y) -> ()", "x")
def accumulate(x: Any, y: Any) -> None:
    x.add_(y.sum())


@custom("(Tensor(a!) x, Tensor(b!) y) -> ()", "x", "y")
def update_both(x: Any, y: Any) -> None:
    x.add_(1)
    y.mul_(2)


@custom("(Tensor(a!)[] xs) -> ()", "xs")
def negate_all(xs: Any) -> None:
    for x in xs:
        x.neg_()


@custom("(Tensor(a!) x) -> Tensor", "x")
def take_and_clear(x: Any) -> Any:
    taken = x.clone(memory_format=torch.contiguous_format)
    x.zero_()
    return taken


@returning_its_argument
def increment(x: Any) -> Any:
    return x.add_(1)


def gradient(x: Any) -> Any:
    return torch.zeros_like(x) if x.grad is None else x.grad


NAMES = ("c10d", "gradient", "double", "accumulate", "update_both", "negate_all", "take_and_clear", "increment")
