"""Internal: learns how this PyTorch behaves by trying it, since nightlies and checkouts have no telling version."""

from types import CodeType, FunctionType
from typing import Any

from peakfuzz._hooks import nested_code
from peakfuzz._suite import Json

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
