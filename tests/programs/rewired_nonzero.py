"""Exits 1 if the metadata updater gives one size to the nonzero of two tensors, after the first was rewired."""

import sys

import torch
from torch._inductor.fx_utils import FakeTensorUpdater
from torch._inductor.virtualized import V
from torch.fx.experimental.proxy_tensor import make_fx

module = make_fx(lambda x, y: (x.neg(), y.neg()), tracing_mode="symbolic")(torch.ones(3), torch.ones(3))
x, y, first, second, _ = module.graph.nodes
with V.set_fake_mode(x.meta["val"].fake_mode):
    updater = FakeTensorUpdater(module)
    for node, operand in ((first, x), (first, y), (second, x)):
        node.target, node.args = torch.ops.aten.nonzero.default, (operand,)
        updater.incremental_update()
sys.exit(int(first.meta["val"].size(0).node.expr == second.meta["val"].size(0).node.expr))
