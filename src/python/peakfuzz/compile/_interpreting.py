"""Internal: runs the FX graph that lowering would get, in place of compiling it."""

import functools
import operator
from typing import Any

import torch
from torch._higher_order_ops.auto_functionalize import auto_functionalized_dense, auto_functionalized_v2_dense
from torch._inductor import compile_fx

# Reinplace makes a custom operation in-place by this note on its node, which a later pass only carries out.
CLONES = "only_clone_these_tensors"


class Lowering(BaseException):
    """Ends a compile where lowering would begin. It is no Exception, which the compiler would wrap."""


class _Interpreter(torch.fx.Interpreter):  # type: ignore[misc]
    def run_node(self, node: Any) -> Any:
        if CLONES not in node.meta:
            return super().run_node(node)
        args, kwargs = self.fetch_args_kwargs_from_env(node)
        is_v2 = node.target is torch.ops.higher_order.auto_functionalized_v2
        return (auto_functionalized_v2_dense if is_v2 else auto_functionalized_dense)(
            *args, tuple(node.meta[CLONES]), **kwargs
        )

    def call_function(self, target: Any, args: Any, kwargs: Any) -> Any:
        if target is operator.getitem and args[0] is None:
            return None
        result = super().call_function(target, args, kwargs)
        # The graph goes on to use the results of a foreach that was made in-place, though it has none.
        return args[0] if result is None and "aten._foreach_" in str(target) else result


def interpreted(graph: Any, inputs: Any, **options: Any) -> Any:
    """Takes the place of `compile_fx_inner` for a plan that does not lower."""
    try:
        return compile_fx.compile_fx_inner(graph, inputs, **options)
    except Lowering as stop:
        run: Any = functools.partial(_Interpreter(stop.args[0]).boxed_run)
        run._boxed_call = True
        return run
