"""Internal: watches a compile, and cuts it short or switches its later stages off, to see where its meaning changes."""

import contextlib
import dataclasses
import functools
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any
from unittest import mock

import torch
from torch._higher_order_ops.auto_functionalize import auto_functionalized_dense, auto_functionalized_v2_dense
from torch._inductor import compile_fx, config
from torch._inductor.graph import GraphLowering
from torch._inductor.scheduler import Scheduler
from torch.fx.passes.graph_transform_observer import GraphTransformObserver

from peakfuzz._suite import Json

# Reinplace makes a custom operation in-place by this note on its node, which a later pass only carries out.
_CLONES = "only_clone_these_tensors"


@dataclasses.dataclass(frozen=True)
class Plan:
    """How much of a compile to do. The default is all of it."""

    lowers: bool = True  # Otherwise the FX graph is interpreted.
    passes: int | None = None  # Only this many FX passes run.
    off: tuple[str, ...] = ()  # Some of SWITCHES.
    orders: tuple[tuple[str, ...], ...] | None = None  # For each graph, the order to give the scheduler's nodes.


@dataclasses.dataclass
class Change:
    """An FX pass that changed its graph."""

    number: int
    name: str
    function: Any
    before: str
    after: str


@dataclasses.dataclass
class Trace:
    passes: list[tuple[str, Any]] = dataclasses.field(default_factory=list)  # The name and function of each that began.
    in_pass: bool = False  # Whether the last of those has not ended.
    changes: list[Change] = dataclasses.field(default_factory=list)  # Kept only for a plan that does not lower.
    graphs: list[Any] = dataclasses.field(default_factory=list)  # As lowering got them.
    code: list[str] = dataclasses.field(default_factory=list)
    # For each graph, the final order of the nodes that were there before fusion.
    orders: list[tuple[str, ...]] = dataclasses.field(default_factory=list)
    breaks_an_edge: bool = False  # One of those orders does.
    breaks_a_fused_edge: bool = False  # It also breaks one that fusion kept.


# The stages after lowering that can be left out, in their order.
SWITCHES: dict[str, Callable[[], Any]] = {
    "dead_node_elimination": lambda: mock.patch.object(Scheduler, "dead_node_elimination", lambda self: None),
    "fusion": lambda: mock.patch.object(Scheduler, "fuse_nodes", lambda self, nodes: nodes),
    "reorder_for_peak_memory": lambda: config.patch(reorder_for_peak_memory=False),
    "inplace_buffers": lambda: config.patch(inplace_buffers=False),
    "memory_plan_reuse": lambda: config.patch(allow_buffer_reuse=False, memory_planning=False),
}


def graph_text(module: Any) -> str:
    source = module.graph.python_code("self").src
    notes = [f"    # {n.name} clones only {list(n.meta[_CLONES])}\n" for n in module.graph.nodes if _CLONES in n.meta]
    return "".join([re.sub(r";  .* = None$|torch\.ops\.", "", source, flags=re.MULTILINE).strip(), "\n", *notes])


@contextlib.contextmanager
def following(plan: Plan, options: Json, trace: Trace) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        stack.enter_context(config.patch(options))
        for name in plan.off:
            stack.enter_context(SWITCHES[name]())
        hooks: list[tuple[Any, str, Callable[..., Any]]] = [
            (GraphTransformObserver, "apply_graph_pass", _fx_pass),
            (GraphTransformObserver, "apply_gm_pass", _fx_pass),
            (GraphLowering, "__init__", _lowering),
            (Scheduler, "fuse_nodes", _scheduling),
        ]
        for owner, name, hook in hooks:
            stack.enter_context(mock.patch.object(owner, name, hook(getattr(owner, name), plan, trace)))
        stack.enter_context(mock.patch.object(GraphLowering, "save_output_code", trace.code.append))
        yield


def _fx_pass(apply: Any, plan: Plan, trace: Trace) -> Any:
    def hook(observer: Any, function: Any) -> Any:
        number = len(trace.passes)
        if trace.in_pass:
            return apply(observer, function)
        if plan.passes is not None and number >= plan.passes:
            # The caller may take a pass's result for its new module, or add it to a count.
            return observer.gm if apply.__name__ == "apply_gm_pass" and observer.subsystem == "pre_grad_passes" else 0
        trace.passes.append((observer.passname, function))
        records = not plan.lowers and plan.passes is None
        before = graph_text(observer.gm) if records else ""
        trace.in_pass = True
        result = apply(observer, function)
        trace.in_pass = False
        if records and (after := graph_text(observer.gm)) != before:
            trace.changes.append(Change(number, observer.passname, function, before, after))
        return result

    return hook


class _Lowering(BaseException):
    """Ends a compile where lowering would begin. It is no Exception, which the compiler would wrap."""


def _lowering(construct: Any, plan: Plan, trace: Trace) -> Any:
    def hook(lowering: Any, *args: Any, **kwargs: Any) -> None:
        if not trace.in_pass:
            trace.graphs.append(args[0] if args else kwargs["gm"])
            if not plan.lowers:
                raise _Lowering(trace.graphs[-1])
        construct(lowering, *args, **kwargs)

    return hook


def _edges(nodes: list[Any]) -> list[tuple[str, str]]:
    makers = {name: node.get_name() for node in nodes for name in node.get_buffer_names()}
    return [(makers[d.name], node.get_name()) for node in nodes for d in node.unmet_dependencies if d.name in makers]


def _breaks(order: Sequence[str], edges: list[tuple[str, str]]) -> bool:
    step = {name: i for i, name in enumerate(order)}
    return any(step.get(a, -1) > step.get(b, len(order)) for a, b in edges)


def _scheduling(fuse: Any, plan: Plan, trace: Trace) -> Any:
    def hook(scheduler: Any, nodes: list[Any]) -> Any:
        number = len(trace.orders)
        trace.orders.append(())
        if plan.orders is not None:
            wanted = plan.orders[number]
            return sorted(nodes, key=lambda node: wanted.index(node.get_name()))
        edges = _edges(nodes)
        finish = scheduler.compute_last_usage

        def record_order() -> None:
            order = tuple(part.get_name() for node in scheduler.nodes for part in node.get_nodes())
            trace.orders[number] = order
            trace.breaks_an_edge |= _breaks(order, edges)
            trace.breaks_a_fused_edge |= _breaks([node.get_name() for node in scheduler.nodes], _edges(scheduler.nodes))
            finish()

        scheduler.compute_last_usage = record_order
        return fuse(scheduler, nodes)

    return hook


class _Interpreter(torch.fx.Interpreter):  # type: ignore[misc]
    def run_node(self, node: Any) -> Any:
        if _CLONES not in node.meta:
            return super().run_node(node)
        args, kwargs = self.fetch_args_kwargs_from_env(node)
        is_v2 = node.target is torch.ops.higher_order.auto_functionalized_v2
        return (auto_functionalized_v2_dense if is_v2 else auto_functionalized_dense)(
            *args, tuple(node.meta[_CLONES]), **kwargs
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
    except _Lowering as stop:
        run: Any = functools.partial(_Interpreter(stop.args[0]).boxed_run)
        run._boxed_call = True
        return run
