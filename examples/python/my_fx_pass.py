"""Stands for your code: an FX pass that rewrites a pattern, for `config.post_grad_custom_post_pass`."""

from typing import Any

import torch

aten = torch.ops.aten


def fuse_gates(graph: Any, minds_alpha: bool = True) -> None:
    """Turns `x * tanh(y) + z` into one `addcmul`."""
    for add in graph.find_nodes(op="call_function", target=aten.add.Tensor):
        product, shift = add.args
        if not _is(product, aten.mul.Tensor) or not _is(product.args[1], aten.tanh.default):
            continue
        operands = [shift, *product.args]
        if not all(isinstance(x, torch.fx.Node) and x.meta["val"].dtype == add.meta["val"].dtype for x in operands):
            continue
        if minds_alpha and add.kwargs.get("alpha", 1) != 1:
            continue
        with graph.inserting_before(add):
            add.replace_all_uses_with(graph.call_function(aten.addcmul.default, tuple(operands)))
        graph.erase_node(add)


def _is(node: Any, operation: Any) -> bool:
    return isinstance(node, torch.fx.Node) and node.target is operation
