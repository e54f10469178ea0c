"""Internal: the orders that a graph needs, whether or not Inductor has an edge for them."""

import collections
from typing import Any

import torch
from torch._inductor import config, ir
from torch._inductor.dependencies import WeakDep
from torch._inductor.virtualized import V

from peakfuzz._suite import Json


def effect_of(node: Any) -> str | None:
    for part in node.get_nodes():
        call = getattr(part.node, "fx_node", None)
        operation = getattr(part.node, "op_overload", None) or getattr(call, "target", None)
        if "c10d" in str(operation) and (kind := next((k for k in ("send", "recv") if k in str(operation)), None)):
            return {"send": "send", "recv": "receive"}[kind]
        fields = (value if isinstance(value, (list, tuple)) else [value] for value in vars(part.node).values())
        blocks = [item for items in fields for item in items if isinstance(item, ir.Subgraph)]
        if any(_communicates(block.graph_module) for block in blocks):
            return "conditional"
        # Otherwise Inductor promises no particular numbers.
        if config.fallback_random and torch.Tag.nondeterministic_seeded in getattr(operation, "tags", ()):
            return "random"
    return None


def _communicates(module: Any) -> bool:
    graphs = (inner.graph for inner in module.modules() if isinstance(inner, torch.fx.GraphModule))
    return any("c10d" in str(node.target) for graph in graphs for node in graph.nodes)


def storage_orders(nodes: list[Any]) -> list[Json]:
    """Each write with the reads before and after it, where they reach one storage under different names."""
    real_name = V.graph.scheduler.mutation_real_name
    storage: dict[str, str] = {}
    readers: dict[str, list[tuple[str, str]]] = collections.defaultdict(list)
    writer: dict[str, tuple[str, str]] = {}
    orders = []

    def order(earlier: tuple[str, str] | None, later: tuple[str, str]) -> None:
        if earlier and earlier[0] != later[0] and earlier[1] != later[1]:
            orders.append({"earlier": earlier[0], "later": later[0], "through": storage.get(later[1], later[1])})

    for node in nodes:
        name, outputs = node.get_name(), node.get_outputs()
        written = [real_name.get(target, target) for output in outputs for target in output.get_mutations()]
        # Only a call such as `view_as_complex` makes a second name for a whole storage. It reads no data itself.
        is_view = (
            not written and node.is_extern() and getattr(getattr(node.node, "op_overload", None), "is_view", False)
        )
        is_part = not written and type(node.node).__name__ == "MultiOutput"
        for output in outputs if is_view or is_part else ():
            for base in (real_name.get(alias, alias) for alias in output.get_aliases()):
                if is_view or base in storage:
                    storage[output.get_name()] = storage.get(base, base)
        for dep in () if is_view or is_part else node.read_writes.reads:
            if not isinstance(dep, WeakDep):
                read = real_name.get(dep.name, dep.name)
                order(writer.get(storage.get(read, read)), (name, read))
                readers[storage.get(read, read)].append((name, read))
        for target in written:
            for reader in readers.pop(storage.get(target, target), []):
                order(reader, (name, target))
            writer[storage.get(target, target)] = name, target
    return orders
