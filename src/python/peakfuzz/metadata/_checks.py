"""Internal: drives `fx_utils` for the worker and for repro.py, which quotes these functions with their checks."""

import inspect
import operator  # noqa: F401 (A script's graph uses it.)
import sys
from typing import Any, TypedDict

import torch
import torch._inductor.fx_passes.reinplace  # The updater uses it without importing it.
from torch._dispatch.python import enable_python_dispatcher
from torch._inductor import fx_utils
from torch._inductor.virtualized import V
from torch._subclasses.fake_tensor import FakeTensorMode  # noqa: F401 (A script's graph uses it.)
from torch.fx.experimental.symbolic_shapes import ShapeEnv  # noqa: F401 (A script's graph uses it.)
from torch.fx.passes.fake_tensor_prop import FakeTensorProp

TAKES_MODULE = "gm" in inspect.signature(fx_utils.FakeTensorUpdater.__init__).parameters


class TensorEvidence(TypedDict):
    dtype: str
    device: str
    shape: list[int]
    strides: list[int]
    offset: int
    fx_storage: str  # The first node that holds its storage.


def propagate(module: Any, mode: Any, inputs: list[Any]) -> None:
    with enable_python_dispatcher():
        FakeTensorProp(module, mode).propagate_dont_convert_inputs(*inputs)


def new_updater(root: Any, graph: Any) -> Any:
    return fx_utils.FakeTensorUpdater(torch.fx.GraphModule(root, graph) if TAKES_MODULE else graph)


def update(updater: Any, mode: Any) -> None:
    with V.set_fake_mode(mode):
        updater.incremental_update()


def snapshot(graph: Any, alive: list[Any]) -> dict[Any, list[Any]]:
    """Returns each node's args and kwargs. They and the values stay alive, so that no address is reused by chance."""
    old = {node: [node.args, node.kwargs] for node in graph.nodes}
    alive += [old, *(node.meta.get("val") for node in old)]
    return old


def reuse_addresses(graph: Any, old: dict[Any, list[Any]]) -> bool:
    """Frees each edited node's old args and kwargs, and copies the new ones until they get the freed addresses."""
    for node in [node for node in graph.nodes if node in old and old[node][0] is not node.args]:
        for name, content in ("_args", list(node.args)), ("_kwargs", dict(node.kwargs)):
            kind, address, copies = type(old[node][0]), id(old[node][0]), [None]
            if sys.getrefcount(old[node][0]) > 2:
                break  # The updater holds on to them, so their address cannot be reused.
            del old[node][0]
            while id(copies[-1]) != address:
                if len(copies) > 2_000_000:
                    return False
                copies.append(kind(content))
            setattr(node, name, copies[-1])
    return True


def ask(method: str, root: Any, node: Any, pattern: Any = None) -> Any:
    if method == "is_node_realized":
        return fx_utils.is_node_realized(node)
    if method == "count_flops_fx":
        # Its callers ask this first too. Before 2.9, it runs whatever it is given.
        return (fx_utils.count_flops_fx(node) if fx_utils.countable_fx(node) else None) or 0
    return fx_utils.matches_module_function_pattern(pattern, node, dict(root.named_modules()))


def metadata(node: Any) -> list[TensorEvidence]:
    held = [(n, t) for n in node.graph.nodes for t in torch.utils._pytree.tree_leaves(n.meta.get("val", []))]
    owner = {tensor.untyped_storage()._cdata: holder.name for holder, tensor in reversed(held)}
    return [
        {
            "dtype": str(tensor.dtype).removeprefix("torch."),
            "device": tensor.device.type,
            "shape": list(tensor.shape),
            "strides": list(tensor.stride()),
            "offset": tensor.storage_offset(),
            "fx_storage": owner[tensor.untyped_storage()._cdata],
        }
        for holder, tensor in held
        if holder is node
    ]


def find_stale(node: Any, module: Any, mode: Any, inputs: list[Any]) -> str | None:
    kept = metadata(node)
    propagate(module, mode, inputs)
    full = metadata(node)
    return f"The updater kept {kept}, but full propagation gives {full}." if str(kept) != str(full) else None


def find_difference(found: object, expected: object) -> str | None:
    return None if found == expected else f"PyTorch gives {found}, but peakfuzz's own rules give {expected}."
