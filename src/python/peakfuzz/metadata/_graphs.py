"""Internal: builds, edits and propagates real FX graphs. docs/protocol.md describes the calls and the steps."""

import functools
import operator
import sys
from typing import Any

import torch
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx.experimental.symbolic_shapes import ShapeEnv

from peakfuzz._suite import Json, Unsupported
from peakfuzz.metadata._checks import propagate, reuse_addresses, snapshot
from peakfuzz.metadata._values import example_sizes

MODULES = ("ReLU", "Hardtanh", "ReLU6")


class Declined(Exception):
    """PyTorch's full propagation does not take the graph, so there is nothing to compare with."""


class AddressTaken(Unsupported):
    """Something else got a freed address first. That is rare, and another try has other addresses."""


class WatchedMode(FakeTensorMode):  # type: ignore[misc]
    """Tells which nodes an updater recomputes, since it enters the mode once for each."""

    entered_for: list[Any] | None = None

    def __enter__(self) -> Any:
        if self.entered_for is not None and not self.enter_stack:
            variables = sys._getframe(1).f_locals
            # Where it has a variable `user`, the updater is only testing whether that user aliases the node.
            if isinstance(variables.get("node"), torch.fx.Node) and "user" not in variables:
                self.entered_for.append(variables["node"])
        return super().__enter__()


@functools.cache
def function_named(name: str) -> Any:
    try:
        return operator.getitem if name == "operator.getitem" else operator.attrgetter(name)(torch.ops)
    except AttributeError as error:
        raise Unsupported(f"this PyTorch has no operation {name}") from error


@functools.cache
def _shared_mode() -> WatchedMode:
    return WatchedMode(shape_env=ShapeEnv())


@functools.cache
def root_module() -> Any:
    root = torch.nn.Module()
    for name in MODULES:
        root.add_module(name, getattr(torch.nn, name)())
    return root


def storage_length(layout: Json) -> int:
    return int(1 + layout["offset"] + sum((n - 1) * s for n, s in zip(layout["shape"], layout["strides"], strict=True)))


def _make_input(layout: Json, mode: Any) -> Any:
    def make() -> Any:
        options = {"dtype": getattr(torch, layout["dtype"]), "device": layout["device"]}
        if not layout["offset"]:
            return torch.empty_strided(layout["shape"], layout["strides"], **options)
        storage = torch.empty(storage_length(layout), **options)
        return storage.as_strided(layout["shape"], layout["strides"], layout["offset"]).data

    if layout["symbolic"]:
        return mode.from_tensor(make(), static_shapes=False)
    with mode:
        return make()


class LiveGraph:
    """An FX graph whose nodes have their metadata from the start."""

    def __init__(self, calls: list[Json], *, has_symbols: bool) -> None:
        # Guards and symbols would carry over from case to case.
        self.mode = WatchedMode(shape_env=ShapeEnv()) if has_symbols else _shared_mode()
        self.graph = torch.fx.Graph()
        self.nodes: dict[str, Any] = {}
        self.names: dict[Any, str] = {}
        self._calls: dict[str, Json] = {}
        self._alive: list[Any] = []
        for call in calls:
            self._add(call)
        try:
            self.inputs = [_make_input(call["kwargs"], self.mode) for call in calls if call["kind"] == "placeholder"]
        except RuntimeError as error:
            raise Declined(f"cannot make an input: {error}") from error
        self.example_sizes = example_sizes(self.inputs) if has_symbols else {}
        self._propagate(self.graph)

    def kept(self) -> dict[str, Any]:
        return {self.names[node]: node.meta.get("val") for node in self.graph.nodes if node.op != "output"}

    def full(self) -> dict[str, Any]:
        """The values that full propagation gives. It runs on a copy, which leaves the graph's own metadata as it is."""
        twin = torch.fx.Graph()
        copies: dict[Any, Any] = {}
        twin.graph_copy(self.graph, copies)
        for copy in copies.values():
            copy.meta = {}
        self._propagate(twin)
        return {self.names[node]: copy.meta["val"] for node, copy in copies.items()}

    def edit(self, steps: list[Json], *, reuses_addresses: bool) -> None:
        old = snapshot(self.graph, self._alive)
        for step in steps:
            if "add" in step:
                with self.graph.inserting_before(self.nodes[step["before"]]):
                    self._add(step["add"])
            elif "set" in step:
                self._set(step["set"])
            else:
                self.graph.erase_node(self.nodes.pop(step["remove"]))
        if reuses_addresses and not reuse_addresses(self.graph, old):
            raise AddressTaken("this interpreter's allocator did not hand out a freed address again")

    def _propagate(self, graph: Any) -> None:
        root = root_module()
        root.graph = graph  # An interpreter needs no more. A GraphModule would generate code, which is slow.
        try:
            propagate(root, self.mode, self.inputs)
        except Exception as error:
            raise Declined(f"{type(error).__name__}: {error}".partition("\n")[0][:500]) from error

    def _argument(self, given: Any) -> Any:
        if isinstance(given, list):
            return [self._argument(item) for item in given]
        if not isinstance(given, dict):
            return given
        ((kind, value),) = given.items()
        if kind == "node":
            return self.nodes[value]
        return float(value) if kind == "float" else torch.device(value) if kind == "device" else getattr(torch, value)

    def _args(self, call: Json) -> tuple[Any, ...]:
        return tuple(self._argument(call["args"]))

    def _kwargs(self, call: Json) -> Json:
        return {} if call["kind"] == "placeholder" else {k: self._argument(v) for k, v in call["kwargs"].items()}

    def _add(self, call: Json) -> None:
        name = call["name"]
        node = self.graph.create_node(call["kind"], _target(call), self._args(call), self._kwargs(call), name)
        self.nodes[name], self.names[node], self._calls[name] = node, name, call

    def _set(self, call: Json) -> None:
        node, changes = self.nodes[call["name"]], changed_parts(self._calls[call["name"]], call)
        self._calls[call["name"]] = call
        if "target" in changes:
            node.target = _target(call)
        if "args" in changes:
            node.args = self._args(call)
        if "kwargs" in changes:
            node.kwargs = self._kwargs(call)


def changed_parts(old: Json, new: Json) -> list[str]:
    # The parts are compared as text, since 1 == True.
    return [part for part in ("target", "args", "kwargs") if repr(old[part]) != repr(new[part])]


def _target(call: Json) -> Any:
    return function_named(call["target"]) if call["kind"] == "call_function" else call["target"] or call["name"]
