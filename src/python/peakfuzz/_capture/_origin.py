"""Internal: the module, operation and source line that a scheduler node came from."""

import functools
import operator
import os
import re
from typing import Any

import torch

from peakfuzz._suite import Json

_FRAME = re.compile(r'^ *File "(.*)", line (\d+), in .*(?:\n {4}(.*))?', re.MULTILINE)
_TORCH = os.path.dirname(torch.__file__) + os.sep
_MOST_OPERATIONS = 8
_MOST_OTHER_PLACES = 4


def origin_of(node: Any) -> Json:
    """The origin of the node's last operation. A fused node lists its other places under `also`."""
    places: dict[tuple[str, str, str], list[str]] = {}
    for fx_node in reversed(_fx_nodes(node)):
        places.setdefault((_module(fx_node), *_source(fx_node.meta.get("stack_trace") or "")), []).append(
            operation(fx_node)
        )
    if not places:
        return {}
    # An operation that a compiler pass made has no place in the source, so it is listed under another's.
    known = [place for place in places if any(place)] or list(places)
    origin = _described(known[0], [name for names in places.values() for name in names])
    if others := known[1 : 1 + _MOST_OTHER_PLACES]:
        origin["also"] = [_described(place, places[place]) for place in others]
    return origin


def place_of(fx_node: Any) -> Json:
    return _described((_module(fx_node), *_source(fx_node.meta.get("stack_trace") or "")), [])


def operation(fx_node: Any) -> str:
    """Such as aten.addmm."""
    target = fx_node.target
    return str(target.overloadpacket) if hasattr(target, "overloadpacket") else getattr(target, "__name__", str(target))


def _fx_nodes(node: Any) -> list[Any]:
    """In the order of the graph. Views are left out, since they often come from the lines around."""
    found = set()
    for part in node.get_nodes():
        call = getattr(part.node, "fx_node", None)
        found |= {call} if call is not None else set(getattr(part.node, "origins", ()))
    calls = sorted(fx_node for fx_node in found if getattr(fx_node, "op", "") == "call_function")
    return [call for call in calls if _computes(call.target)] or calls


def _computes(target: Any) -> bool:
    return target is not operator.getitem and not getattr(target, "is_view", False)


def _described(place: tuple[str, str, str], last_first: list[str]) -> Json:
    names = list(dict.fromkeys(reversed(last_first)))
    if len(names) > _MOST_OPERATIONS:
        names = ["...", *names[-_MOST_OPERATIONS:]]
    module, source, code = place
    fields = {"module": module, "op": ", ".join(names), "source": source, "code": code}
    return {key: value for key, value in fields.items() if value}


def _module(fx_node: Any) -> str:
    """The path as `named_modules()` spells it. Dynamo's is an expression, such as L['self']._modules['mlp']."""
    stack = fx_node.meta.get("nn_module_stack") or fx_node.meta.get("fwd_nn_module_stack")
    if not stack:
        return ""
    path = str(list(stack.values())[-1][0])
    words = [word for word in re.split(r"""getattr\(|[\[\]'".,() ]+""", path) if word]
    if words[:1] in (["L"], ["G"]):
        words = words[1:]
    if words[:1] in (["self"], ["fn"]):
        words = words[1:]
    return ".".join(word for word in words if word not in ("_modules", "_orig_mod"))


@functools.lru_cache(maxsize=4096)
def _source(stack_trace: str) -> tuple[str, str]:
    """The innermost line of the user's own, if there is one: a line of torch.nn tells no layer from another."""
    frames = _FRAME.findall(stack_trace)
    if not frames:
        return "", ""
    file, line, code = ([frame for frame in frames if not frame[0].startswith(_TORCH)] or frames)[-1]
    return f"{file}:{line}", code.strip()
