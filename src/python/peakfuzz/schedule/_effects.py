"""Internal: the edges that this PyTorch really gives to sends, receives, conditionals and random draws.

A graph has an edge for every order that its effects demand. Inductor lacks some of those, so the passes that are on by
default get only the edges that a compile would give them, and are judged on all.
"""

import functools
import importlib.util
import pathlib
import re

from torch._inductor import comms, scheduler
from torch._inductor.virtualized import V

from peakfuzz._suite import Json
from peakfuzz.schedule._edges import drawn_dependencies, storages
from peakfuzz.schedule._ir_fields import fill_ir_fields
from peakfuzz.schedule._staging import stage

# We assume that sends and receives are registered as ordered effects, which keep their order among themselves.
_POINT_TO_POINT = {"send", "receive"}
_COLLECTIVE = {"collective", "sync_collective"}


def has_effects(graph: Json) -> bool:
    return any("effect" in node for node in graph["nodes"])


def with_inductors_edges(graph: Json, analyse: bool) -> Json:
    """`analyse` says whether `compute_dependencies` can run on stand-ins."""
    maker = {out["name"]: node for node in graph["nodes"] for out in node.get("outputs", [])}
    storage = storages(graph)

    def stays(earlier: Json, later: Json) -> bool:
        touched = [*earlier.get("reads", []), *(out["name"] for out in earlier["outputs"])]
        written = {storage[out["name"]] for out in later.get("outputs", []) if "mutates" in out}
        return not _only_effects_order(earlier, later) or any(storage[name] in written for name in touched)

    nodes = [
        node | {"after": [name for name in node.get("after", []) if name not in maker or stays(maker[name], node)]}
        for node in graph["nodes"]
    ]
    added, joined = _edges_added(graph | {"nodes": nodes}, analyse)
    for later, name in added:
        if "effect" in nodes[later] or "effect" in maker[name]:
            nodes[later]["after"].append(name)
    for node, stated, earlier in zip(nodes, graph["nodes"], joined, strict=False):
        lost = [name for name in stated.get("after", []) if name not in node["after"]]
        node["after"] += [name for name in lost if maker[name]["name"] in earlier]
    return graph | {"nodes": nodes}


def _only_effects_order(earlier: Json, later: Json) -> bool:
    roles = {node.get("effect") or node.get("kind", "compute") for node in (earlier, later)}
    if roles == {"random"}:
        return not _chains_random_draws()
    communicates = roles <= {"conditional", *_POINT_TO_POINT, *_COLLECTIVE}
    return communicates and not roles <= _POINT_TO_POINT and not roles <= _COLLECTIVE


def _edges_added(graph: Json, analyse: bool) -> tuple[list[tuple[int, str]], list[set[str]]]:
    """Runs the scheduler's own ordering steps, as patched.

    Returns each new edge as a step and a buffer, and the nodes that `compute_dependencies` puts before each step.
    """
    # Those steps need outputs, which every real node has.
    lent = {f"result of {spec['name']}" for spec in graph["nodes"] if not spec.get("outputs")}
    graph = graph | {
        "nodes": [
            {**spec, "outputs": spec.get("outputs") or [{"name": f"result of {spec['name']}", "size": 0}]}
            for spec in graph["nodes"]
        ]
    }
    case = stage(graph)
    fill_ir_fields(case, graph)
    owner, name_of = case.graph.scheduler, {staged: name for name, staged in case.names.items() if name not in lent}
    before = [{dep.name for dep in node.unmet_dependencies} for node in case.nodes]
    with V.set_graph_handler(case.graph):
        drawn = drawn_dependencies(case) if analyse else []
        comms.decide_global_ordering_of_comms(case.nodes, case.buffers, owner.name_to_fused_node)
        for step in vars(scheduler.Scheduler):
            if re.fullmatch(r"_enforce_\w+_ordering", step):
                getattr(owner, step)()
    added = [
        (step, name_of[dep.name])
        for step, node in enumerate(case.nodes)
        for dep in node.unmet_dependencies
        if dep.name not in before[step] and dep.name in name_of
    ]
    return added, [{case.buffers[dep.name].defining_op_name() for dep in deps} for deps in drawn]


@functools.cache
def _chains_random_draws() -> bool:
    """Whether an FX pass orders random draws. Its source is searched, since importing it takes a second."""
    inductor = importlib.util.find_spec("torch._inductor")
    source = pathlib.Path(str(inductor and inductor.origin)).with_name("fx_passes") / "post_grad.py"
    return source.is_file() and "_chain_random_ops" in source.read_text(encoding="utf-8")
