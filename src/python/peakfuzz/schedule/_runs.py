"""Internal: records what a pass does, on stand-ins or in a real compile, for the checks. Scripts quote these.

A probe is called in place of a pass, as `probe(run, call)`. It returns `call()`, and adds what it saw to `run`.
"""

import contextlib
import functools
import signal
import sys
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any, TypedDict
from unittest import mock

from torch._inductor import comms, memory
from torch._inductor.virtualized import V
from torch.utils._ordered_set import OrderedSet

from peakfuzz._suite import Json
from peakfuzz.schedule._estimates import ESTIMATORS
from peakfuzz.schedule._moves import LINKS, PREVIEW, TRACKING
from peakfuzz.schedule._sizes import stated_sizes

Timeline = list[tuple[int, int]]  # The bytes that are live in each step: after allocating, and after freeing.
Move = tuple[str, list[str], int]  # The candidate, the group that passes it, and the predicted peak of their steps.


class PassRun(TypedDict, total=False):
    name: str
    graph: Json
    label: dict[Any, str]  # The name of each scheduler node.
    truth: Callable[[list[str]], Timeline]  # A full estimate of any order.
    start: list[str]
    order: list[str]  # Absent if the pass raised `error`.
    error: Exception
    fused: list[list[int]]  # The first and the last step of each fused kernel.
    states: list[tuple[list[str], Timeline, Move | None]]  # The order and the tracked memory, with the next move.
    estimates: dict[str, Json]  # By estimator: the `order` and `window` that it was asked about, and its figures.
    steps: int


Probe = Callable[[PassRun, Callable[[], Any]], Any]


def probe_for(check: str, evidence: Json) -> Probe:
    if check == "estimate" and (name := evidence["estimator"]) in ESTIMATORS:
        asked = {"order": evidence.get("order", []), "window": evidence.get("window")}
        return functools.partial(ask_estimator, name=name, estimator=ESTIMATORS[name], **asked)
    if check in ("drift", "prediction", "estimate"):
        has_closures = not any(name.startswith(PREVIEW) for name in vars(comms))
        return functools.partial(record_moves, also=spy_on_closures) if has_closures else record_moves
    if check == "timeout":
        return functools.partial(interrupt_after, seconds=float(evidence.get("seconds", 10)))
    return count_steps if check == "cost" else just_call


def new_run(name: str, graph: Json, label: dict[Any, str], truth: Callable[[list[str]], Timeline]) -> PassRun:
    return {"name": name, "graph": graph, "label": label, "truth": truth, "start": [n["name"] for n in graph["nodes"]]}


def labels_of(nodes: Any, label: dict[Any, str]) -> list[str]:
    ungrouped = [leaf for node in nodes for leaf in ([node] if node in label else getattr(node, "snodes", [node]))]
    return [label.get(node, "a foreign node") for node in ungrouped]


def true_timeline(graph: Json, order: list[str]) -> Timeline:
    """(after allocating, after freeing) for each step. A buffer dies with its last reader, unless it is an output."""
    nodes, sizes = sorted(graph["nodes"], key=lambda node: order.index(node["name"])), stated_sizes(graph)
    made = [[out["name"] for out in node.get("outputs", [])] for node in nodes]
    storage = {out["name"]: out.get("mutates") for node in nodes for out in node.get("outputs", [])}
    last = {}
    for step, node in enumerate(nodes):
        last.update(dict.fromkeys(made[step], step))
        for name in node.get("reads", []):
            last[name] = step
            while (name := storage.get(name)) in sizes:
                last[name] = step
    inputs = {i["name"]: i.get("size", 0) for i in graph.get("inputs", []) if i.get("freeable", True)}
    freed = {name: sizes[name][1] if name in sizes else inputs.get(name, 0) for name in last}
    live, timeline = sum(size for name, size in inputs.items() if name in last), []
    for step in range(len(nodes)):
        high = live + sum(sizes[name][0] for name in made[step])
        live = high - sum(freed[n] for n in last if last[n] == step and n not in graph.get("outputs", []))
        timeline.append((high, live))
    return timeline


def just_call(_run: PassRun, call: Callable[[], Any]) -> Any:
    return call()


def record_moves(run: PassRun, call: Callable[[], Any], also: Any = contextlib.nullcontext) -> Any:
    """Notes the order and the tracked memory at each move that the pass previews, and at its end."""
    seen: Json = {}
    name, states = run["label"].__getitem__, run.setdefault("states", [])

    def snapshot(move: Any) -> None:
        before, behind = seen[LINKS][:2]
        order = [node for node in before if before[node] is None]
        while behind[order[-1]] is not None:
            order.append(behind[order[-1]])
        tracked = [tuple(seen[TRACKING][1][node]) for node in order]
        states.append(([*map(name, order)], tracked, move and (name(move[0]), [*map(name, move[1])], move[2])))

    def spy(key: str, helper: Any) -> Any:
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            seen[key] = helper(*args, **kwargs)
            if key.startswith(PREVIEW):
                snapshot((*[*args, *kwargs.values()][:2], seen[key][0]))
            return seen[key]

        return wrapper

    helpers = {
        key: spy(key, helper) for key, helper in vars(comms).items() if key.startswith((LINKS, TRACKING, PREVIEW))
    }
    with mock.patch.multiple(comms, **helpers), also(snapshot):
        result = call()
    if seen:
        snapshot(None)
    return result


@contextlib.contextmanager
def spy_on_closures(snapshot: Any) -> Iterator[None]:
    """This release previews its moves in closures, which only a profiler can see."""

    def profile(frame: Any, event: str, result: Any) -> None:
        if event == "return" and frame.f_code.co_name == PREVIEW and result:
            snapshot((*[frame.f_locals[name] for name in frame.f_code.co_varnames[:2]], result[0]))

    sys.setprofile(profile)
    try:
        yield
    finally:
        sys.setprofile(None)


def ask_estimator(run: PassRun, call: Any, name: str, estimator: Any, order: list[str], window: Any) -> Any:
    """Asks after the pass, which plans the nodes. An order or a window that does not fit them becomes the whole."""
    result, node = call(), {label: node for node, label in run["label"].items()}
    order = order if sorted(order) == sorted(node) else run["start"]
    window = window if window and window[1] < len(order) else [0, len(order) - 1]
    freeable = memory.get_freeable_input_buf([node[label] for label in run["start"]], V.graph.graph_inputs)
    case = SimpleNamespace(freeable=freeable, outputs=OrderedSet(V.graph.get_output_names()))
    figures = estimator(case, [node[label] for label in order], [window])
    run["estimates"] = {name: {"order": order, "window": window, **figures}}
    return result


def count_steps(run: PassRun, call: Callable[[], Any]) -> Any:
    """Counts the lines of Python that the pass runs."""
    run["steps"] = 0

    def forward_call(_frame: Any, _event: str, _value: Any) -> Any:
        run["steps"] += 1
        return forward_call

    previous = sys.gettrace()
    sys.settrace(forward_call)
    try:
        return call()
    finally:
        sys.settrace(previous)


def interrupt_after(_run: PassRun, call: Callable[[], Any], seconds: float) -> Any:
    def give_up(*_: Any) -> None:
        raise TimeoutError(f"it is still running after {seconds:g} s")

    signal.signal(signal.SIGALRM, give_up)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        return call()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
