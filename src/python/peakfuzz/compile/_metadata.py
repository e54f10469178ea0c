"""Internal: finds a node whose tensor metadata is not what its operation gives."""

from typing import Any

import torch
from torch._dispatch.python import enable_python_dispatcher
from torch._inductor.fx_utils import get_fake_args_kwargs
from torch._inductor.virtualized import V
from torch.fx.experimental.symbolic_shapes import has_free_symbols

from peakfuzz._suite import Json

# Running such an operation again would make a symbol that no node binds.
_FROM_DATA = {torch.Tag.dynamic_output_shape, torch.Tag.data_dependent_output}


def find_stale(graph: Any) -> Json | None:
    for node in graph.nodes:
        kept = node.meta.get("val")
        if not isinstance(node.target, torch._ops.OpOverload) or not isinstance(kept, torch.Tensor):
            continue
        if any("val" not in read.meta for read in node.all_input_nodes):  # A constant that the pass added.
            continue
        is_known, args, kwargs = get_fake_args_kwargs(node)
        leaves = torch.utils._pytree.tree_leaves((args, kwargs, kept))
        symbolic = (has_free_symbols(x) for x in leaves if isinstance(x, (torch.Tensor, torch.SymInt)))
        if not is_known or _FROM_DATA & set(node.target.tags) or any(symbolic):
            continue
        with V.fake_mode, enable_python_dispatcher():
            actual = node.target(*args, **kwargs)
        if _type_of(kept) != _type_of(actual):
            return {"node": node.name, "kept": _type_of(kept), "actual": _type_of(actual)}
    return None


def _type_of(tensor: Any) -> str:
    # The stride of a dimension of size 1 means nothing.
    strides = [stride if size > 1 else 1 for size, stride in zip(tensor.shape, tensor.stride(), strict=True)]
    return f"{str(tensor.dtype).removeprefix('torch.')}{list(tensor.shape)} with strides {strides}"
