"""Stands for your code: two Inductor passes, and a scheduler that knows nothing of PyTorch."""

from __future__ import annotations

from typing import Any


def _list_schedule(snodes: list[Any], priority: Any) -> list[Any]:
    order: list[Any] = []
    made: set[str] = set()
    waiting = list(snodes)
    while waiting:
        ready = [node for node in waiting if all(dep.name in made for dep in node.unmet_dependencies)]
        order.append(min(ready, key=priority))
        waiting.remove(order[-1])
        made.update(order[-1].get_buffer_names())
    return order


def collectives_first(snodes: list[Any]) -> list[Any]:
    """For `config.reorder_for_compute_comm_overlap_passes`."""
    from torch._inductor.utils import contains_collective

    return _list_schedule(snodes, lambda node: not contains_collective(node))


def smallest_first(snodes: list[Any]) -> list[Any]:
    """For the `methods` of `memory.reorder_for_peak_memory`."""
    return _list_schedule(snodes, lambda node: node.mpi_node.size)


def waits_last(graph: dict[str, Any]) -> list[str]:
    """From a graph file's content to the names of its nodes."""
    order: list[str] = []
    made = {item["name"] for item in graph["inputs"]}
    waiting = list(graph["nodes"])
    while waiting:
        ready = [node for node in waiting if made.issuperset(node["reads"] + node["after"])]
        node = min(ready, key=lambda node: node["kind"] == "wait")
        waiting.remove(node)
        order.append(node["name"])
        made.update(output["name"] for output in node["outputs"])
    return order
