"""Internal: what a rank's compiled graph will ask of the other ranks."""

import collections
import operator
import os
import re
from typing import Any

import torch.distributed as dist
from torch._inductor import comms, utils
from torch._inductor.virtualized import V

from peakfuzz._capture._origin import operation, origin_of
from peakfuzz._suite import Json


def rank_and_world_size() -> tuple[int, int]:
    """A launcher's variables stand in for a process group that has not been made yet."""
    if dist.is_available() and dist.is_initialized():
        return dist.get_rank(), dist.get_world_size()
    rank, world_size = os.environ.get("RANK", ""), os.environ.get("WORLD_SIZE", "")
    return int(rank) if rank.isdecimal() else 0, int(world_size) if world_size.isdecimal() else 1


def group_of(node: Any) -> str | None:
    """The name of the process group of a node that holds a collective."""
    call = next(part.node.fx_node for part in node.get_nodes() if utils.is_collective(part.node))
    names = [argument.name for argument in getattr(getattr(call.target, "_schema", None), "arguments", [])]
    group: Any = (dict(zip(names, call.args, strict=False)) | dict(call.kwargs)).get("group_name")
    if hasattr(group, "meta"):  # The group itself is an input of the graph.
        value = group.meta.get("val")
        group = getattr(value, "real_obj", value)
    name = getattr(group, "group_name", group)
    return name if isinstance(name, str) else None


def describe(nodes: list[Any]) -> Json:
    """The collectives in the order of `nodes`, and the ranks of every process group that this rank is in."""
    steps = {part: step for step, part in enumerate(part for node in nodes for part in node.get_nodes())}
    waits = {_awaited(part): step for part, step in reversed(steps.items()) if utils.is_wait(part.node)}
    parts = [part for part in steps if utils.is_collective(part.node)]
    entries = [
        {
            "node": part.get_name(),
            "group": group_of(part),
            # The compiler chooses between forms that work in place, or into a given buffer, and their plain ones.
            "op": re.sub(r"(_out|_)$", "", operation(part.node.fx_node).rpartition(".")[2]),
            "bytes": _fixed_bytes(part.node.inputs[0]) if part.node.inputs else None,
            "step": steps[part],
            "awaited_at": waits.get(part.node.fx_node) if _is_asynchronous(part) else steps[part],
            "origin": origin_of(part),
        }
        for part in parts
    ]
    # Node names can differ between ranks, so collectives of one group and kind are numbered in the program's order.
    seen: collections.Counter[tuple[Any, Any]] = collections.Counter()
    for _, entry in sorted(zip(parts, entries, strict=True), key=lambda pair: _tracing_order(pair[0].node.fx_node)):
        seen[entry["group"], entry["op"]] += 1
        entry["number"] = seen[entry["group"], entry["op"]]
    return {"groups": _groups(), "collectives": entries}


def _is_asynchronous(part: Any) -> bool:
    return not hasattr(comms, "is_async_collective") or bool(comms.is_async_collective(part))


def _awaited(wait: Any) -> Any:
    call = wait.node.fx_node.args[0]
    return call.args[0] if getattr(call, "target", None) is operator.getitem else call


def _fixed_bytes(value: Any) -> int | None:
    """None for a dynamic shape, which each rank may have met at another size."""
    size = bytes_of(value)
    return size if size and not getattr(value.get_numel(), "free_symbols", None) else None


def _tracing_order(call: Any) -> tuple[int, Any]:
    """Passes on the FX graph move a call, but it keeps the serial number in its name."""
    serial = re.search(r"_(\d+)$", call.name)
    return int(serial[1]) if serial else 0, call


def bytes_of(value: Any) -> int:
    """Of an IR value, with the sizes that dynamic shapes had in this compile. 0 for what is no tensor."""
    if not getattr(value, "has_tensor_output", bool)():
        return 0
    sizevars = V.graph.sizevars
    hint = getattr(sizevars, "optimization_hint", None) or sizevars.size_hint
    return int(hint(value.get_numel(), fallback=0)) * int(value.get_dtype().itemsize)


def _groups() -> dict[str, list[int]]:
    if not (dist.is_available() and dist.is_initialized()):
        return {}
    world = dist.distributed_c10d._world
    return {name: sorted(world.pg_group_ranks[group]) for group, name in world.pg_names.items()}
