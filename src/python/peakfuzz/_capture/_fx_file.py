"""Internal: the `peakfuzz.fx` format: an FX graph and its fake inputs. It names operations, but no other code."""

import base64
import contextlib
import functools
import math
import operator
from typing import Any

import sympy
import torch
from torch._dynamo.source import ConstantSource
from torch._subclasses import FakeTensor, FakeTensorMode
from torch.fx.experimental.symbolic_shapes import DimDynamic, ShapeEnv
from torch.fx.immutable_collections import immutable_dict, immutable_list
from torch.fx.passes.fake_tensor_prop import FakeTensorProp
from torch.utils._sympy import functions

from peakfuzz._suite import Json

FORMAT = "peakfuzz.fx"
_NAMED = (torch.dtype, torch.layout, torch.memory_format)
_CONSTANTS = {name: value for name, value in vars(torch).items() if type(value) in _NAMED}
_SYMBOLIC = (torch.SymInt, torch.SymFloat, torch.SymBool)
_ARITHMETIC = "getitem add sub mul truediv floordiv mod pow neg eq ne lt le gt ge and_ or_ not_ lshift rshift"
_FUNCTIONS = {name: getattr(operator, name) for name in _ARITHMETIC.split()}
_FUNCTIONS |= {name: getattr(math, name) for name in ("ceil", "floor", "trunc")}
_FUNCTIONS |= {name: value for name, value in vars(torch).items() if name.lstrip("_").startswith("sym_")}
_EXPRESSIONS = {
    name: value
    for name, value in (vars(sympy) | vars(sympy.core.relational) | vars(functions)).items()
    if isinstance(value, type) and issubclass(value, sympy.Basic)
}
_WORKED_OUT_AGAIN = ("from_node", "tensor_meta", "unbacked_bindings")


class Writer:
    def __init__(self) -> None:
        self.symbols: dict[str, Any] = {}  # The hint of each, or None for a size from data.
        self._storages: dict[int, int] = {}

    def module(self, module: Any) -> Json:
        nodes = [
            {
                "name": node.name,
                "op": node.op,
                "target": self.value(node.target),
                "arguments": self.value((node.args, node.kwargs)),
                "meta": self.facts(node.meta),
            }
            for node in module.graph.nodes
        ]
        targets = [node.target for node in module.graph.find_nodes(op="get_attr")]
        attributes = {name: self.value(operator.attrgetter(name)(module)) for name in targets}
        return {"nodes": nodes, "attributes": attributes, "meta": self.facts(module.meta)}

    def facts(self, facts: Json) -> Json:
        """Without those that only this process could use, such as callbacks."""
        kept = {}
        for key in facts.keys() - _WORKED_OUT_AGAIN:
            with contextlib.suppress(TypeError):
                kept[key] = self.value(facts[key])
        return dict(sorted(kept.items()))

    def value(self, value: Any) -> Any:
        """Raises TypeError for what the format cannot hold."""
        if value is None or type(value) in (bool, int, str):
            return value
        if type(value) is list:
            return list(map(self.value, value))
        kinds: list[tuple[Any, str, Any]] = [
            (float, "float", float.hex),
            (tuple, "tuple", lambda items: self.value(list(items))),
            (immutable_list, "immutable_list", lambda items: self.value(list(items))),
            (immutable_dict, "immutable_dict", lambda items: self.value(list(items.items()))),
            (dict, "dict", lambda items: self.value(list(items.items()))),
            (slice, "slice", lambda part: self.value([part.start, part.stop, part.step])),
            (type, "class", lambda kind: f"{kind.__module__}.{kind.__qualname__}"),
            (torch.fx.Node, "node", str),
            (torch.fx.GraphModule, "module", self.module),
            (torch.device, "device", str),
            (_NAMED, "torch", lambda named: str(named).removeprefix("torch.")),
            (_SYMBOLIC, "symbolic", self._symbolic),
            (torch._ops.OpOverload, "operation", str),
            (torch._ops.HigherOrderOperator, "operation", lambda operation: f"higher_order.{operation.name()}"),
            (torch.Tensor, "tensor", self._tensor),
        ]
        for kind, tag, write in kinds:
            if isinstance(value, kind):
                return {tag: write(value)}
        if _FUNCTIONS.get(name := getattr(value, "__name__", "")) is value:
            return {"function": name}
        raise TypeError(f"a saved graph cannot hold {type(value).__name__}")

    def _symbolic(self, value: Any) -> Any:
        def tree(expression: Any) -> Any:
            if expression.is_Symbol:
                shapes = vars(value.node.shape_env)
                hint = shapes.get("backed_var_to_val", shapes.get("var_to_val")).get(expression)
                self.symbols[expression.name] = None if hint is None else int(hint)
                return expression.name
            if expression.is_Number:
                return int(expression) if expression.is_Integer else float(expression)
            return [type(expression).__name__, *map(tree, expression.args)]

        if not isinstance(value, torch.SymInt):
            raise TypeError("a saved graph cannot hold a symbolic float or flag as an input")
        return tree(value.node.expr)

    def _tensor(self, tensor: Any) -> Json:
        storage = tensor.untyped_storage()
        layout = (tuple(tensor.shape), tensor.stride(), tensor.storage_offset(), tensor.dtype, tensor.device)
        fields = {
            "layout": self.value(layout),
            "storage": self._storages.setdefault(storage._cdata, len(self._storages)),
        }
        if isinstance(tensor, FakeTensor):
            return fields | {"bytes": self.value(storage.nbytes())}
        data = torch.empty(0, dtype=torch.uint8).set_(storage.cpu())
        return fields | {"data": base64.b64encode(bytes(data.tolist())).decode()}


class Reader:
    def __init__(self, symbols: dict[str, Any]) -> None:
        self.mode = FakeTensorMode(shape_env=ShapeEnv(), allow_non_fake_inputs=True)
        self._symbols = {name: self._symbol(name, hint) for name, hint in symbols.items()}
        self._storages: dict[int, Any] = {}
        self._nodes: dict[str, Any] = {}

    def module(self, saved: Json) -> Any:
        attributes = {name: self.value(value) for name, value in saved["attributes"].items()}
        graph, self._nodes = torch.fx.Graph(), {}
        for node in saved["nodes"]:
            # The graph becomes Python source, in which these stand as they are.
            target = self.value(node["target"])
            words = [node["name"], *(target.split(".") if isinstance(target, str) else ())]
            args, kwargs = self.value(node["arguments"])
            if node["op"] in ("call_method", "call_module") or not all(map(str.isidentifier, [*words, *kwargs])):
                raise ValueError(f"the node {node['name']!r} is none that Inductor is given")
            made = self._nodes[node["name"]] = graph.create_node(node["op"], target, args, kwargs, node["name"])
            made.meta = {key: self.value(value) for key, value in node["meta"].items()}
        module = torch.fx.GraphModule(attributes, graph)
        module.meta.update({key: self.value(value) for key, value in saved["meta"].items()})
        return module

    def propagate(self, module: Any) -> None:
        """Binds each size from data to the node that makes it."""
        self.mode.shape_env.pending_fresh_unbacked_symbols.clear()
        inputs = [node.meta.get("val") for node in module.graph.find_nodes(op="placeholder")]
        for node in module.graph.nodes:
            if node.op == "call_function":
                node.meta.pop("val", None)
        with torch.no_grad():
            FakeTensorProp(module, self.mode).propagate_dont_convert_inputs(*inputs)

    def value(self, saved: Any) -> Any:
        if not isinstance(saved, dict):
            return list(map(self.value, saved)) if isinstance(saved, list) else saved
        ((tag, content),) = saved.items()
        readers: dict[str, Any] = {
            "float": float.fromhex,
            "tuple": lambda items: tuple(self.value(items)),
            "immutable_list": lambda items: immutable_list(self.value(items)),
            "immutable_dict": lambda items: immutable_dict(self.value(items)),
            "dict": lambda items: dict(self.value(items)),
            "slice": lambda parts: slice(*self.value(parts)),
            "class": str,
            "node": self._nodes.get,
            "module": self.module,
            "device": torch.device,
            "torch": _CONSTANTS.__getitem__,
            "symbolic": lambda tree: self.mode.shape_env.create_symintnode(self._expression(tree), hint=None),
            "operation": _operation,
            "function": _FUNCTIONS.__getitem__,
            "tensor": self._tensor,
        }
        return readers[tag](content)

    def _symbol(self, name: str, hint: int | None) -> Any:
        shapes = self.mode.shape_env
        if hint is not None:
            return shapes.create_symbol(hint, ConstantSource(name), DimDynamic.DYNAMIC)
        symbol = shapes.create_unbacked_symint().node.expr
        shapes.constrain_symbol_range(symbol, 0, 2**63 - 2)
        return symbol

    def _expression(self, tree: Any) -> Any:
        if isinstance(tree, list):
            return _EXPRESSIONS[tree[0]](*map(self._expression, tree[1:]))
        return self._symbols[tree] if isinstance(tree, str) else sympy.Number(tree)

    def _tensor(self, saved: Json) -> Any:
        shape, strides, offset, dtype, device = self.value(saved["layout"])
        if "data" in saved:
            data = torch.tensor(list(base64.b64decode(saved["data"])), dtype=torch.uint8)
            return data.view(dtype).to(device).as_strided(shape, strides, offset)
        with self.mode, self.mode.shape_env.suppress_guards():
            if (key := saved["storage"]) not in self._storages:
                self._storages[key] = torch.empty(
                    self.value(saved["bytes"]) // dtype.itemsize, dtype=dtype, device=device
                )
            whole = self._storages[key]
            return (whole if whole.dtype == dtype else whole.view(dtype)).as_strided(shape, strides, offset).detach()


def _operation(name: str) -> Any:
    found = functools.reduce(getattr, name.split("."), torch.ops) if "__" not in name.partition(".")[0] else None
    if not isinstance(found, torch._ops.OperatorBase):
        raise ValueError(f"{name!r} is no operation")
    return found
