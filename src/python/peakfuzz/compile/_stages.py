"""Internal: watches a compile, and cuts it short or switches stages off, to see where its meaning changes."""

import contextlib
import dataclasses
import functools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any
from unittest import mock

import torch
from torch._functorch import partitioners
from torch._inductor import comms, config, memory
from torch._inductor.graph import GraphLowering
from torch._inductor.scheduler import Scheduler
from torch.fx.passes.graph_transform_observer import GraphTransformObserver

from peakfuzz._suite import Json
from peakfuzz.compile import _passes
from peakfuzz.compile._hooks import OVERLAP_HOOK, SCHEDULER_HOOKS
from peakfuzz.compile._interpreting import CLONES, Lowering
from peakfuzz.compile._metadata import find_stale


@dataclasses.dataclass(frozen=True, eq=False)
class UserPass:
    name: str
    function: Any
    hook: str  # The entry of Inductor's config that it goes into.

    def options(self, function: Any) -> Json:
        if self.hook == OVERLAP_HOOK:
            return {"reorder_for_compute_comm_overlap": True, OVERLAP_HOOK: [function]}
        return {self.hook: function}


@dataclasses.dataclass(frozen=True)
class Plan:
    """How much of a compile to do. The default is all of it."""

    lowers: bool = True  # Otherwise the FX graph is interpreted.
    passes: int | None = None  # Only this many FX passes run.
    off: tuple[str, ...] = ()  # Passes, and some of SWITCHES.
    orders: tuple[tuple[str, ...], ...] | None = None  # For each graph, the order to give the scheduler's nodes.
    user_pass: UserPass | None = None
    stops_if_idle: bool = False  # Raises Idle once the user's pass has left the graph as it was.
    checks_metadata: bool = False
    measures: bool = False  # The peak.
    is_stock: bool = False  # Nothing watches it.


@dataclasses.dataclass
class Change:
    """A pass that changed its graph."""

    number: int
    name: str
    function: Any
    before: str
    after: str


@dataclasses.dataclass
class Trace:
    passes: list[tuple[str, Any]] = dataclasses.field(default_factory=list)  # The name and function of each that began.
    in_pass: bool = False  # Whether the last of those has not ended.
    changed: dict[str, None] = dataclasses.field(default_factory=dict)  # The passes that changed a graph, in order.
    # Kept only for the user's pass, and for a plan that does not lower.
    changes: list[Change] = dataclasses.field(default_factory=list)
    graphs: list[Any] = dataclasses.field(default_factory=list)  # As lowering got them.
    code: list[str] = dataclasses.field(default_factory=list)
    # For each graph, the final order of the nodes that were there before fusion.
    orders: list[tuple[str, ...]] = dataclasses.field(default_factory=list)
    breaks_an_edge: bool = False  # One of those orders does.
    breaks_a_fused_edge: bool = False  # It also breaks one that fusion kept.
    asks_rank: bool = False
    stale: Json | None = None  # The evidence.
    # Whether the user's pass did what later stages need not allow for: it broke an edge, say, or added a write.
    takes_a_liberty: bool = False

    def add_other_rank(self, other: "Trace") -> None:
        names = {change.name for change in self.changes}
        self.changes += [change for change in other.changes if change.name not in names]
        self.changed |= other.changed
        self.stale = self.stale or other.stale
        self.takes_a_liberty |= other.takes_a_liberty


class Idle(BaseException):
    """Ends a compile that could only test PyTorch."""


# The stages after lowering that can be left out, in their order. The overlap passes come before the last two.
SWITCHES: dict[str, Callable[[], Any]] = {
    "dead_node_elimination": lambda: mock.patch.object(Scheduler, "dead_node_elimination", lambda self: None),
    "fusion": lambda: mock.patch.object(Scheduler, "fuse_nodes", lambda self, nodes: nodes),
    "reorder_for_peak_memory": lambda: config.patch(reorder_for_peak_memory=False),
    "inplace_buffers": lambda: config.patch(inplace_buffers=False),
    "memory_plan_reuse": lambda: config.patch(allow_buffer_reuse=False, memory_planning=False),
}


def graph_text(graph: Any) -> str:
    source = graph.python_code("self").src
    notes = [f"    # {n.name} clones only {list(n.meta[CLONES])}\n" for n in graph.nodes if CLONES in n.meta]
    return "".join([re.sub(r";  .* = None$|torch\.ops\.", "", source, flags=re.MULTILINE).strip(), "\n", *notes])


class Watcher:
    """Each rank that is compiled has a trace of its own."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.traces = [Trace(), Trace()]
        self.rank = 0

    @property
    def trace(self) -> Trace:
        return self.traces[self.rank]

    @contextlib.contextmanager
    def installed(self) -> Iterator[None]:
        hooks: list[tuple[Any, str, Callable[..., Any]]] = [
            (GraphTransformObserver, "apply_graph_pass", self._observed_pass),
            (GraphTransformObserver, "apply_gm_pass", self._observed_pass),
            *((partitioners, name, functools.partial(self._partitioner_pass, name)) for name in _passes.PARTITIONER),
            (GraphLowering, "__init__", self._lowering),
            (Scheduler, "fuse_nodes", self._scheduling),
            (memory, "reorder_for_peak_memory", functools.partial(self._reorder, "reorder_for_peak_memory")),
            *((comms, name, functools.partial(self._reorder, name)) for name in _passes.SCHEDULER),
            (comms, _passes.OVERLAP_LIST, self._overlap_list),
            (torch.distributed, "get_rank", self._asking_rank),
        ]
        with contextlib.ExitStack() as stack:
            for name in SWITCHES.keys() & self.plan.off:
                stack.enter_context(SWITCHES[name]())
            for owner, name, hook in hooks:
                if hasattr(owner, name):
                    stack.callback(setattr, owner, name, real := getattr(owner, name))
                    setattr(owner, name, _calling(hook, real))
            save = staticmethod(lambda code: self.trace.code.append(code))
            stack.enter_context(mock.patch.object(GraphLowering, "save_output_code", save))
            if user := self.plan.user_pass:
                watched = _calling(functools.partial(self._reorder, user.name), user.function)
                stack.enter_context(
                    config.patch(user.options(watched if user.hook in SCHEDULER_HOOKS else user.function))
                )
            yield

    def _asking_rank(self, get_rank: Any, *args: Any, **kwargs: Any) -> Any:
        self.trace.asks_rank = True
        return get_rank(*args, **kwargs)

    def _is_left_out(self, name: str) -> bool:
        is_cut = self.plan.passes is not None and len(self.trace.passes) >= self.plan.passes
        # An earlier pass may leave it to the sort to put its nodes in order.
        return name in self.plan.off or (is_cut and name != "stable_sort")

    def _label(self, name: str, is_users: bool) -> str:
        """The user's pass may be a copy of PyTorch's, under the same name."""
        user = self.plan.user_pass
        return f"PyTorch's {name}" if user and not is_users and name == user.name else name

    def _watched(self, name: str, function: Any, run: Callable[[], Any]) -> Any:
        self.trace.passes.append((name, function))
        self.trace.in_pass = True
        result = run()
        self.trace.in_pass = False
        return result

    def _observed_pass(self, apply: Any, observer: Any, function: Any) -> Any:
        trace, graph, user = self.trace, observer.gm.graph, self.plan.user_pass
        if trace.in_pass:
            return apply(observer, function)
        # PyTorch reports these two under the name of a hook.
        own_name = getattr(getattr(function, "func", function), "__name__", "")
        name = own_name if own_name in ("manual_overlap_bucketing", "group_batch_fusion_passes") else observer.passname
        is_users = user is not None and name == user.hook
        if self.plan.checks_metadata and name == "reinplace_inplaceable_ops":
            trace.stale = trace.stale or find_stale(graph)
        if self._is_left_out(name):
            # The caller may take a pass's result for its new module, or add it to a count.
            return observer.gm if apply.__name__ == "apply_gm_pass" and observer.subsystem == "pre_grad_passes" else 0
        name = user.name if user and is_users else self._label(name, is_users)
        keeps_text = is_users or (not self.plan.lowers and self.plan.passes is None)
        before, text, writes = (
            _snapshot(graph, is_users),
            graph_text(graph) if keeps_text else "",
            _writes(graph) if is_users else 0,
        )
        result = self._watched(name, function, lambda: apply(observer, function))
        graph = observer.gm.graph
        if _differs(before, _snapshot(graph, is_users)):
            self._note(name, function, text, graph_text(graph) if keeps_text else "")
            trace.takes_a_liberty |= is_users and _writes(graph) > writes
        return result

    def _note(self, name: str, function: Any, before: str = "", after: str = "") -> None:
        self.trace.changed[name] = None
        if before:
            self.trace.changes.append(Change(len(self.trace.passes) - 1, name, function, before, after))

    def _partitioner_pass(self, name: str, function: Any, given: Any, *args: Any, **kwargs: Any) -> Any:
        """It takes a graph or a module, and returns another."""
        if self.trace.in_pass:
            return function(given, *args, **kwargs)
        if self._is_left_out(name):
            return given
        name, old = self._label(name, is_users=False), getattr(given, "graph", given)
        names, text = [node.name for node in old.nodes], "" if self.plan.lowers else graph_text(old)
        result = self._watched(name, function, lambda: function(given, *args, **kwargs))
        new = getattr(result, "graph", result)
        if names != [node.name for node in new.nodes]:
            self._note(name, function, text, text and graph_text(new))
        return result

    def _stop_if_idle(self, is_scheduled: bool) -> None:
        user = self.plan.user_pass
        has_run = user is not None and (user.hook in SCHEDULER_HOOKS) == is_scheduled
        if self.plan.stops_if_idle and user and has_run and user.name not in self.trace.changed:
            raise Idle

    def _lowering(self, construct: Any, lowering: Any, *args: Any, **kwargs: Any) -> None:
        if not self.trace.in_pass:
            self._stop_if_idle(is_scheduled=False)
            self.trace.graphs.append(args[0] if args else kwargs["gm"])
            if not self.plan.lowers:
                raise Lowering(self.trace.graphs[-1])
        construct(lowering, *args, **kwargs)

    def _scheduling(self, fuse: Any, scheduler: Any, nodes: list[Any]) -> Any:
        trace, number = self.trace, len(self.trace.orders)
        trace.orders.append(())
        if self.plan.orders is not None:
            wanted = self.plan.orders[number]
            return sorted(nodes, key=lambda node: wanted.index(node.get_name()))
        edges = _edges(nodes)
        finish = scheduler.compute_last_usage

        def record_order() -> None:
            self._stop_if_idle(is_scheduled=True)
            order = tuple(part.get_name() for node in scheduler.nodes for part in node.get_nodes())
            trace.orders[number] = order
            trace.breaks_an_edge |= _breaks(order, edges)
            trace.breaks_a_fused_edge |= _breaks([node.get_name() for node in scheduler.nodes], _edges(scheduler.nodes))
            finish()

        scheduler.compute_last_usage = record_order
        return fuse(scheduler, nodes)

    def _reorder(self, name: str, function: Any, nodes: list[Any], *args: Any) -> Any:
        if self.trace.in_pass:
            return function(nodes, *args)
        is_users, before = self.plan.user_pass is not None and function is self.plan.user_pass.function, list(nodes)
        if name in self.plan.off and not is_users:
            return nodes
        name = self._label(name, is_users)
        edges = _edges(before) if is_users else []
        result = self._watched(name, function, lambda: function(nodes, *args))
        keeps_nodes = isinstance(result, list) and sorted(map(id, result)) == sorted(map(id, before))
        keeps_edges = not is_users or _edges(before) == edges
        if not keeps_nodes or result != before or not keeps_edges:
            self._note(
                name, function, *((_listing(before), _listing(result) if keeps_nodes else "") if is_users else ())
            )
            is_valid = keeps_nodes and keeps_edges and not _breaks([node.get_name() for node in result], edges)
            self.trace.takes_a_liberty |= is_users and not is_valid
        return result

    def _overlap_list(self, run: Any, nodes: list[Any]) -> Any:
        """A patch may list a function of its own, which nothing else here sees."""
        if _passes.OVERLAP_LIST in self.plan.off:
            return nodes
        before, result = list(nodes), run(nodes)
        if result != before and not self.plan.user_pass and any(map(callable, getattr(config, OVERLAP_HOOK))):
            self.trace.changed = {_passes.OVERLAP_LIST: None, **self.trace.changed}
        return result


def _calling(hook: Callable[..., Any], real: Any) -> Any:
    """Unlike a partial, a function works as a method, and a copy of the config does not copy what it holds."""

    def forward_call(*args: Any, **kwargs: Any) -> Any:
        return hook(real, *args, **kwargs)

    return forward_call


def _snapshot(graph: Any, is_users: bool) -> list[Any]:
    """A user's pass that only clears dead nodes away has not done what it is for."""
    nodes = _live_nodes(graph) if is_users else graph.nodes
    parts = [part for node in nodes for part in (node, node.target, node._args, node._kwargs, node.meta.get(CLONES))]
    # The pattern matcher notes the region of each node, whether or not it changes any.
    notes = (value for node in nodes for key, value in node.meta.items() if key != "mutation_region_id")
    return [*parts, *(map(id, notes) if is_users else ())]


def _live_nodes(graph: Any) -> list[Any]:
    live: dict[Any, None] = {}
    for node in reversed(graph.nodes):
        if node.is_impure() or any(user in live for user in node.users):
            live[node] = None
    return list(live)


def _differs(before: list[Any], after: list[Any]) -> bool:
    if len(before) != len(after):
        return True
    return any(
        a is not b and (isinstance(a, torch.fx.Node) or repr(a) != repr(b)) for a, b in zip(before, after, strict=True)
    )


def _writes(graph: Any) -> int:
    return sum(isinstance(n.target, torch._ops.OpOverload) and n.target._schema.is_mutable for n in graph.nodes)


def _edges(nodes: list[Any]) -> list[tuple[str, str]]:
    makers = {name: node.get_name() for node in nodes for name in node.get_buffer_names()}
    return [(makers[d.name], node.get_name()) for node in nodes for d in node.unmet_dependencies if d.name in makers]


def _breaks(order: Sequence[str], edges: list[tuple[str, str]]) -> bool:
    step = {name: i for i, name in enumerate(order)}
    return any(step.get(a, -1) > step.get(b, len(order)) for a, b in edges)


def _listing(nodes: list[Any]) -> str:
    """The scheduler's nodes, each with what it runs and what it must follow."""
    lines = []
    for node in nodes:
        kernel = str(getattr(node.node, "python_kernel_name", None) or "kernel").removeprefix("torch.ops.")
        earlier = sorted({a for a, b in _edges(nodes) if b == node.get_name()})
        lines.append(f"{node.get_name()}  {kernel}" + (f", after {' and '.join(earlier)}" if earlier else ""))
    return "\n".join(lines) + "\n"
