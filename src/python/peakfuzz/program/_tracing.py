"""Internal: turns a program into the FX graph that Inductor lowers. Scripts quote these functions."""

import operator
from typing import Any

import torch
from torch import fx
from torch._dynamo.source import ConstantSource
from torch._subclasses import FakeTensorMode
from torch.fx.experimental import symbolic_shapes

from peakfuzz._suite import Json
from peakfuzz.program._operators import custom_operation, fake_results, fake_tensor

WORLD_SIZE = 2


def add_node(graph: Any, target: Any, *arguments: Any, value: Any = None, **keywords: Any) -> Any:
    node = graph.call_function(target, arguments, keywords)
    if value is None:
        value = target(*fx.map_arg(arguments, lambda argument: argument.meta["val"]), **keywords)
        if bindings := symbolic_shapes.compute_unbacked_bindings(torch._guards.active_fake_mode().shape_env, value):
            node.meta["unbacked_bindings"] = bindings
    node.meta["val"] = value
    return node


def add_placeholder(graph: Any, name: str, value: Any) -> Any:
    node = graph.placeholder(name)
    node.meta["val"] = value
    return node


def result_arguments(tensors: list[Json], device: str, symbols: Json) -> tuple[Any, ...]:
    sizes = [symbols.get(tensor["symbol"], -1) if "symbol" in tensor else tensor["elements"] for tensor in tensors]
    return sizes, [tensor.get("dtype", "float32") for tensor in tensors], device


def add_inputs(graph: Any, inputs: list[Json], symbols: Json) -> Json:
    shapes = torch._guards.active_fake_mode().shape_env
    nodes = {}
    for tensor in inputs:
        if "symbol" in tensor and tensor["symbol"] not in symbols:
            name, hint = f"size{len(symbols)}", tensor["elements"]
            dynamic = symbolic_shapes.DimDynamic.DYNAMIC
            size = shapes.create_symintnode(shapes.create_symbol(hint, ConstantSource(name), dynamic), hint=hint)
            symbols[tensor["symbol"]] = add_placeholder(graph, name, size)
    for index, tensor in enumerate(inputs):
        if not tensor.get("constant"):
            size = symbols[tensor["symbol"]].meta["val"] if "symbol" in tensor else tensor["elements"]
            # Inductor tells by its name whether it may free an input.
            name = f"saved{index}" if tensor.get("freeable") else f"arg{index}"
            value = fake_tensor(size, tensor.get("dtype", "float32"), tensor.get("device", "cpu"))
            nodes[tensor["name"]] = add_placeholder(graph, name, value)
    for tensor in inputs:
        if tensor.get("constant"):
            results = result_arguments([tensor], tensor.get("device", "cpu"), symbols)
            nodes[tensor["name"]] = add_node(graph, custom_operation("constant", 1, False, 0), [], *results)
    return nodes


def add_conditional(root: Any, graph: Any, reads: list[Any], results: tuple[Any, ...]) -> Any:
    branches = []
    for _ in range(2):
        branch = fx.Graph()
        inner = [add_placeholder(branch, f"arg{i}", read.meta["val"]) for i, read in enumerate(reads)]
        result = add_node(branch, custom_operation("fallback", 1, False, 0), inner, *results)
        branch.output((result,))
        name = f"branch{len(list(root.children()))}"
        root.add_module(name, fx._lazy_graph_module._LazyGraphModule(torch.nn.Module(), branch))
        branches.append(graph.get_attr(name))
    return add_node(graph, torch.ops.higher_order.cond, reads[0], *branches, reads, value=[result.meta["val"]])


def add_operation(root: Any, graph: Any, operation: Json, nodes: Json, symbols: Json, family: int) -> Any:
    kind, tensors = operation["kind"], operation.get("results", [])
    reads, writes = ([nodes[name] for name in operation.get(field, [])] for field in ("reads", "writes"))
    device = tensors[0].get("device", "cpu") if tensors else writes[0].meta["val"].device.type
    results = result_arguments(tensors, device, symbols)
    comms = torch.ops._c10d_functional
    if kind == "wait":
        return add_node(graph, comms.wait_tensor.default, writes[0], value=writes[0].meta["val"])
    if kind == "all_reduce":
        return add_node(graph, comms.all_reduce_.default, writes[0], "sum", "0", value=writes[0].meta["val"])
    if kind == "all_gather":
        return add_node(graph, comms.all_gather_into_tensor.default, reads[0], WORLD_SIZE, "0")
    if kind == "empty":
        size = results[0][0]
        value = fake_tensor(size.meta["val"] if isinstance(size, fx.Node) else size, results[1][0], device)
        keywords = {"dtype": value.dtype, "device": value.device}
        return add_node(graph, torch.ops.aten.empty.memory_format, [size], value=value, **keywords)
    if kind == "cond":
        return add_conditional(root, graph, reads, results)
    target = custom_operation(kind, len(tensors), operation.get("unsafe", False), family)
    arguments = reads if kind == "view" else [writes, reads] if writes else [reads]
    is_static = all(isinstance(size, int) and size > 0 for size in results[0])
    # Dispatching the operation would give the same, at thrice the cost.
    value = fake_results(*results) if is_static and kind != "view" else None
    return add_node(graph, target, *arguments, *results, value=value)


def trace(program: Json) -> tuple[Any, Any]:
    """The graph and its fake mode. Nodes name their `operation` by its number, and the `tensor` that they stand for."""
    mode = FakeTensorMode(shape_env=symbolic_shapes.ShapeEnv())
    mode.cache_enabled = False  # Its keys cost more than these operations.
    root, graph = torch.nn.Module(), fx.Graph()
    symbols: Json = {}
    families: Json = {}
    with mode:
        nodes = add_inputs(graph, program.get("inputs", []), symbols)
        for number, operation in enumerate(program["operations"]):
            family = families.setdefault(operation.get("operator", operation["kind"]), len(families))
            node = add_operation(root, graph, operation, nodes, symbols, family)
            node.meta["operation"] = number
            for index, tensor in enumerate(operation.get("results", [])):
                several = isinstance(node.meta["val"], (list, tuple))
                result = add_node(graph, operator.getitem, node, index) if several else node
                nodes[tensor["name"]] = result
                if "symbol" in tensor and tensor["symbol"] not in symbols:
                    symbols[tensor["symbol"]] = add_node(graph, torch.ops.aten.sym_size.int, result, 0)
    for name, node in nodes.items():
        node.meta["tensor"] = name
    graph.output(tuple(nodes[name] for name in program.get("outputs", [])))
    return fx._lazy_graph_module._LazyGraphModule(root, graph), mode
