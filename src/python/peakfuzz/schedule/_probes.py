"""Internal: learns how this PyTorch behaves by trying it, since nightlies and checkouts have no telling version."""

from types import CodeType, FunctionType
from typing import Any

from torch._inductor.virtualized import V

from peakfuzz._hooks import nested_code
from peakfuzz._suite import Json
from peakfuzz.schedule._ir_fields import fill_ir_fields
from peakfuzz.schedule._staging import stage

# Every iterative pass has a move to make here: the collective can rise and its wait can sink.
MOVABLE: Json = {
    "nodes": [
        {"name": "peak", "outputs": [{"name": "p", "size": 9}]},
        {"name": "before", "outputs": [{"name": "b", "size": 1}]},
        {"name": "start", "kind": "collective", "runtime_ns": 9, "outputs": [{"name": "c", "size": 1}]},
        {"name": "wait", "kind": "wait", "reads": ["c"], "outputs": [{"name": "w", "mutates": "c"}]},
        {"name": "behind", "outputs": [{"name": "d", "size": 1}]},
    ]
}

_WRITE_AFTER_READ: Json = {
    "nodes": [
        {"name": "make", "outputs": [{"name": "a", "size": 1}]},
        {"name": "read", "reads": ["a"], "outputs": [{"name": "r", "size": 1}]},
        {"name": "write", "reads": ["a"], "outputs": [{"name": "w", "mutates": "a"}]},
    ]
}


def write_after_read_is_fake() -> bool:
    """Has the real dependency analysis order a write after a read, and looks at the edge that it adds."""
    case = stage(_WRITE_AFTER_READ)
    fill_ir_fields(case, _WRITE_AFTER_READ)
    owner = case.graph.scheduler
    owner.mutation_renames, owner.mutation_real_name = {}, {}
    with V.set_graph_handler(case.graph):
        owner.compute_dependencies()
    edges = [dep for dep in case.nodes[-1].unmet_dependencies if dep.name == case.names["r"]]
    return all(getattr(edge, "is_fake", False) for edge in edges)


def reachable(module: Any, roots: list[str]) -> dict[str, CodeType]:
    """The code of the named functions, and of those of the same module that they mention, directly or not."""
    found: dict[str, CodeType] = {}
    pending = list(roots)
    while pending:
        name = pending.pop()
        function = vars(module).get(name)
        if name not in found and isinstance(function, FunctionType) and function.__globals__ is vars(module):
            found[name] = function.__code__
            pending += [used for code in nested_code(function.__code__) for used in code.co_names]
    return found
