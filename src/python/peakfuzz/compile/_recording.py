"""Internal: runs a program, and writes down its operations as a `peakfuzz.function`, with made-up data."""

import math
from collections.abc import Callable, Sequence
from typing import Any
from unittest import mock

import torch
from torch.distributed import _functional_collectives
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from peakfuzz._suite import Json

_DTYPES = ("bool", "uint8", "int32", "int64", "float16", "bfloat16", "float32", "float64")
_MOST_ELEMENTS = 2**18
_MOST_DIMENSIONS = 5
_PLACEMENT = ("device", "layout", "pin_memory", "non_blocking")
# The operations of peakfuzz's table that aten has under the same name, with the count of their tensors.
_PLAIN = {"neg": 1, "abs": 1, "relu": 1, "clone": 1, "add": 2, "sub": 2, "mul": 2, "maximum": 2, "mm": 2, "addmm": 3}
_PLAIN |= {"neg_": 1, "relu_": 1, "zero_": 1, "add_": 2, "sub_": 2, "mul_": 2, "copy_": 2}
_WITH_A_SCALAR = {
    "add": "add_scalar",
    "mul": "mul_scalar",
    "add_": "add_scalar_",
    "mul_": "mul_scalar_",
    "fill_": "fill_",
}
# A variation may drop the write that fills an empty tensor.
_ZEROS = {
    torch.ops.aten.empty.memory_format: torch.ops.aten.zeros.default,
    torch.ops.aten.empty_like.default: torch.ops.aten.zeros_like.default,
    torch.ops.aten.new_empty.default: torch.ops.aten.new_zeros.default,
}

# Given an operation and all its arguments by name, it may change them.
Alter = Callable[[Any, Json], None]


class Inexpressible(Exception):
    """The message says what a function cannot hold."""


def record(program: Callable[..., Any], arguments: Sequence[Any], alter: Alter = lambda *_: None) -> Json:
    recorder = _Recorder(alter)
    for tensor in tree_leaves(list(arguments)):
        if isinstance(tensor, torch.Tensor):
            recorder.name_of(tensor)
            recorder.inputs[-1] |= {"requires_grad": True} if tensor.requires_grad else {}
    # Otherwise a public collective puts off its wait until a subclass of Tensor is read.
    with torch.no_grad(), mock.patch.object(_functional_collectives, "_are_we_tracing", lambda: True), recorder:
        results = program(*arguments)
    names = [recorder.name_of(tensor) for tensor in tree_leaves(results) if isinstance(tensor, torch.Tensor)]
    outputs = [name for name in dict.fromkeys(names) if name.startswith("t")]
    fields = {"inputs": recorder.inputs, "nodes": recorder.nodes, "outputs": outputs, "may_round": True}
    return {"format": "peakfuzz.function", "version": 1, **fields}


class _Recorder(TorchDispatchMode):  # type: ignore[misc]
    def __init__(self, alter: Alter) -> None:
        super().__init__()
        self._alter = alter
        self.inputs: list[Json] = []
        self.nodes: list[Json] = []
        self._names: dict[int, tuple[str, Any]] = {}  # By id. Holding the tensor keeps that from being reused.
        self._owners: dict[tuple[int, Any], str] = {}  # The first input in each storage.
        self._parts: dict[int, int] = {}  # Which part of its collective each tensor in flight is.
        self._groups: list[str] = []

    def name_of(self, tensor: Any) -> str:
        """A tensor that no operation made, such as a module's weight, becomes an input."""
        if id(tensor) not in self._names:
            name = f"x{len(self.inputs)}"
            owner = self._owners.setdefault((tensor.untyped_storage().data_ptr(), tensor.dtype), name)
            spec = {"name": name, **_type_of(tensor), "offset": tensor.storage_offset()}
            self.inputs.append(spec | ({"shares": owner} if owner != name else _made_up_data(tensor, len(self.inputs))))
            self._names[id(tensor)] = name, tensor
        return self._names[id(tensor)][0]

    def __torch_dispatch__(self, operation: Any, _types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if operation in _ZEROS:
            operation, kwargs = _ZEROS[operation], {k: x for k, x in (kwargs or {}).items() if k != "memory_format"}
        elif "empty" in operation._opname and operation.namespace == "aten":
            raise Inexpressible(f"{operation}, which leaves memory unset")
        parameters = operation._schema.arguments
        named = (
            {p.name: p.default_value for p in parameters}
            | {p.name: x for p, x in zip(parameters, args, strict=False)}
            | (kwargs or {})
        )
        given = {p.name for p in parameters[: len(args)]} | set(kwargs or ())
        before = dict(named)
        self._alter(operation, named)
        given |= {name for name in named if named[name] is not before[name]}
        count = max((i + 1 for i, p in enumerate(parameters) if p.name in given and not p.kwarg_only), default=0)
        args = [named[p.name] for p in parameters[:count]]
        kwargs = {p.name: named[p.name] for p in parameters if p.name in given and p.kwarg_only}
        result = operation(*args, **kwargs)
        if operation is torch.ops.aten.lift_fresh.default:
            if result.dim() == 0:
                self._call(torch.ops.aten.scalar_tensor.default, [result.item()], {"dtype": result.dtype}, result)
        elif operation.namespace == "_c10d_functional":
            self._collective(operation._opname, args, result)
        elif (
            any(returned.alias_info and not returned.alias_info.is_write for returned in operation._schema.returns)
            or operation._opname == "_unsafe_view"
        ):
            self._view(operation, named, result)
        elif not self._plain(operation, args, kwargs, result):
            self._call(operation, args, kwargs, result)
        return result

    def _add(self, op: str, reads: Sequence[Any], result: Any, /, **fields: Any) -> None:
        node = {"name": f"t{len(self.nodes)}", "op": op, "reads": list(map(self.name_of, reads)), **fields}
        self.nodes.append(node)
        for tensor in tree_leaves(result):
            if isinstance(tensor, torch.Tensor):
                _type_of(tensor)
                self._names[id(tensor)] = node["name"], tensor

    def _plain(self, operation: Any, args: list[Any], kwargs: Json, result: Any) -> bool:
        """The interpreter follows values through these, but strides only while they are contiguous."""
        name, tensors = operation._opname, [x for x in args if isinstance(x, torch.Tensor)]
        writes = name.endswith("_")
        if operation.namespace != "aten" or kwargs or not isinstance(result, torch.Tensor):
            return False
        if not all(x.dtype == result.dtype and x.is_floating_point() for x in tensors):
            return False
        if not writes and not all(x.is_contiguous() and x.dim() < 4 for x in tensors):
            return False
        if len(args) == len(tensors) == _PLAIN.get(name):
            self._add(name, tensors, None if writes else result)
        elif name in _WITH_A_SCALAR and len(args) == 2 and type(args[1]) in (int, float) and args[1] in range(-99, 100):
            self._add(
                _WITH_A_SCALAR[name],
                tensors,
                None if writes else result,
                value=args[1] if type(args[1]) is int else {"float": args[1]},
            )
        else:
            return False
        return True

    def _view(self, operation: Any, named: Json, result: Any) -> None:
        name, base = operation._opname, next(iter(named.values()))
        dim = named.get("dim")
        if name in ("split", "split_with_sizes"):
            start = 0
            for part in result:
                self._add("slice", [base], part, dim=dim, start=start, end=(start := start + part.shape[dim]), step=1)
        elif name == "unbind":
            for index, part in enumerate(result):
                self._add("unbind", [base], part, dim=dim, index=index)
        elif name == "slice":
            start, end, step = slice(named["start"], named["end"], named["step"]).indices(base.shape[dim])
            self._add(name, [base], result, dim=dim, start=start, end=end, step=step)
        elif operation is torch.ops.aten.view.dtype:
            self._add("view_dtype", [base], result, dtype=_type_of(result)["dtype"])
        elif name in ("view", "_unsafe_view", "squeeze", "alias", "expand") or (name == "t" and base.dim() < 2):
            self._add("expand" if name == "expand" else "view", [base], result, shape=list(result.shape))
        elif name == "t":
            self._add("transpose", [base], result, dim0=0, dim1=1)
        elif name in ("select", "transpose", "permute", "unsqueeze", "detach"):
            self._add(name, [base], result, **{key: value for key, value in named.items() if key != "self"})
        elif name == "unfold":
            self._add(name, [base], result, dim=named["dimension"], length=named["size"], step=named["step"])
        elif name == "diagonal" and (named["dim1"], named["dim2"]) == (0, 1):
            self._add(name, [base], result, offset=named["offset"])
        elif name == "as_strided" and result.storage_offset() == base.storage_offset():
            self._add(name, [base], result, shape=list(result.shape), strides=list(result.stride()))
        else:
            raise Inexpressible(f"the view {operation}")

    def _collective(self, name: str, args: list[Any], result: Any) -> None:
        if name == "wait_tensor" and id(args[0]) in self._parts:
            return self._add(name, args, result, part=self._parts.pop(id(args[0])))
        if name in ("wait_tensor", "_wrap_tensor_autograd"):
            self._names[id(result)] = self.name_of(args[0]), result
            return None
        self._groups += [args[-1]] * (args[-1] not in self._groups)
        reduction = args[1] if "reduce" in name else "sum"
        if len(self._groups) > 2 or reduction not in ("sum", "max") or name.endswith(("_", "_out")):
            raise Inexpressible(f"{name} in place, with another reduction than sum or max, or on a third group")
        fields = {"group": self._groups.index(args[-1])} | ({"max": reduction == "max"} if "reduce" in name else {})
        self._parts |= {id(tensor): part for part, tensor in enumerate(tree_leaves(result))}
        return self._add(name, tree_leaves(args[0]), result, **fields)

    def _call(self, operation: Any, args: list[Any], kwargs: Json, result: Any) -> None:
        parameters = operation._schema.arguments
        named = {p.name: x for p, x in zip(parameters, args, strict=False)} | kwargs
        targets = [named.get(p.name) for p in parameters if p.alias_info and p.alias_info.is_write]
        reads = [tensor for tensor in tree_leaves(targets) if tensor is not None]
        writes = len(reads)

        def spelled(value: Any) -> Any:
            if not isinstance(value, torch.Tensor):
                return list(map(spelled, value)) if isinstance(value, (list, tuple)) else _literal(value, operation)
            reads.extend([value] * all(value is not read for read in reads))
            return {"read": next(i for i, read in enumerate(reads) if read is value)}

        call = {"target": str(operation), "arguments": spelled(args)} | ({"writes": writes} if writes else {})
        if keywords := {name: spelled(value) for name, value in kwargs.items() if name not in _PLACEMENT}:
            call["keywords"] = keywords
        parts: list[Any] = list(enumerate(result)) if isinstance(result, (list, tuple)) else [(None, result)]
        if any(made is not None and not isinstance(made, torch.Tensor) for _, made in parts):
            raise Inexpressible(f"{operation}, which gives no tensor")
        # Some operations add an empty tensor for their backward, which nothing else uses.
        parts = [
            (part, made)
            for part, made in parts
            if made is not None and id(made) not in self._names and (made.numel() or not part)
        ]
        for part, made in parts:
            self._add("call", reads, made, **call, **_type_of(made), **({} if part is None else {"part": part}))
        if not parts:
            self._add("call", reads, None, **call, result=False)


def _type_of(tensor: Any) -> Json:
    dtype = str(tensor.dtype).removeprefix("torch.")
    if dtype not in _DTYPES or tensor.device.type != "cpu":
        raise Inexpressible(f"a tensor of {dtype} on {tensor.device.type}; it takes {', '.join(_DTYPES)} on the CPU")
    if not 0 < tensor.numel() <= _MOST_ELEMENTS or tensor.dim() > _MOST_DIMENSIONS:
        raise Inexpressible(
            f"a tensor of shape {list(tensor.shape)}; it takes 1 to 2^18 elements in up to 5 dimensions"
        )
    return {"shape": list(tensor.shape), "dtype": dtype, "strides": list(tensor.stride())}


def _made_up_data(tensor: Any, number: int) -> Json:
    """Integers keep their range, since they may be indices, and floats that are all positive stay so."""
    with torch.utils._python_dispatch._disable_current_modes():
        low, high = tensor.detach().min().item(), tensor.detach().max().item()
    if tensor.is_floating_point():
        return {"start": 1 if low > 0 else -3, "step": 2 + number % 4, "period": 7}
    return {"start": int(low), "step": 1, "period": int(high) - int(low) + 1}


def _literal(value: Any, operation: Any) -> Any:
    if isinstance(value, float):
        return {"float": value} if math.isfinite(value) else {"constant": str(value)}
    if isinstance(value, (torch.dtype, torch.memory_format)):
        return {"dtype" if isinstance(value, torch.dtype) else "constant": str(value).removeprefix("torch.")}
    if value is None or isinstance(value, (bool, int, str)):
        return value
    raise Inexpressible(f"an argument of the type {type(value).__name__}, in {operation}")
