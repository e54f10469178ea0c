"""Internal: puts a user's function behind the worker protocol."""

from __future__ import annotations

import functools
import inspect
import os
import re
import signal
import sys
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, NoReturn

from peakfuzz import _serve
from peakfuzz._failures import describe_failure
from peakfuzz._property.forking import awaitable_children, fork
from peakfuzz._sources import source_of
from peakfuzz._suite import Json

Takes = Literal["graph", "nodes"]

_INVARIANTS = ("repeat", "rename", "scale")
_PROBE_SECONDS = 10


class FunctionUnderTest:
    """A function, and what it promises. Raises TypeError or ValueError if it can't be tested."""

    def __init__(
        self, function: Callable[..., Any], takes: Takes | None, budget: float | None, invariant: Sequence[str]
    ) -> None:
        if takes not in (None, "graph", "nodes"):
            raise ValueError(f'takes must be "graph" or "nodes", not {takes!r}')
        if budget is not None and not 0 <= budget < float("inf"):
            raise ValueError(f"budget is the share by which the peak may rise, such as 0 or 0.1, not {budget!r}")
        if not set(invariant) <= set(_INVARIANTS):
            raise ValueError(f"invariant must list some of {_INVARIANTS}, not {invariant!r}")
        self.function = function
        self.name = _name_of(function)
        self.arguments = _count_arguments(function)
        self.takes = takes or ("graph" if self.arguments == 1 and _reads_a_graph(function) else "nodes")
        if self.takes == "graph" and self.arguments != 1:
            raise TypeError(f"{self.name} must take the graph as its one argument")
        self.method: Json = {"name": self.name, "budget": budget, "invariant": list(invariant)}
        if self.takes == "nodes":
            # Imported once here, and not by each forked worker.
            try:
                import peakfuzz._property.inductor  # noqa: F401
            except ImportError as error:
                raise TypeError(
                    f"{self.name} seems to take Inductor's nodes, which needs PyTorch 2.9 or later ({error}). "
                    'If it takes a graph, say takes="graph".'
                ) from error

    def serve(self) -> NoReturn:
        _serve.serve(lambda: _Responder(self))


class _Responder:
    def __init__(self, subject: FunctionUnderTest) -> None:
        source = source_of(subject.function)
        self._files = [source["file"]] if source else []
        self._answer: Callable[[Json], Json] = functools.partial(_order_graph, subject.function)
        self._is_stand_in: Callable[[object], bool] = lambda _: False
        self.hello: Json = {"protocol": 1, "name": "python", "methods": [subject.method], "settings": {}}
        self.hello["sources"] = {subject.name: source}
        if subject.takes == "nodes":
            from peakfuzz._property.inductor import InductorPass

            staged = InductorPass(subject.function, subject.arguments)
            staged.describe(self.hello)
            self._answer, self._is_stand_in = staged.answer, staged.is_stand_in

    def reply(self, request: Json) -> Json:
        try:
            return self._answer(request)
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # pytest.fail() raises no Exception.
            reply = describe_failure(error, self._is_stand_in, self._files)
            if "error" in reply:
                frames = [f for f in traceback.extract_tb(error.__traceback__) if not _is_ours(f.filename)]
                reply["error"] += "\n" + "".join(traceback.format_list(frames[-8:])).rstrip()
            return reply


def _is_ours(file: str) -> bool:
    return file.startswith(os.path.dirname(os.path.dirname(__file__)) + os.sep)


def _order_graph(function: Callable[..., Any], request: Json) -> Json:
    graph = request["graph"]
    # A file leaves empty lists out, which would only trip a function up.
    for holder, keys in [(graph, ("inputs", "outputs")), *((n, ("reads", "after", "outputs")) for n in graph["nodes"])]:
        holder.update({key: [] for key in keys if key not in holder})
    for node in graph["nodes"]:
        node.setdefault("kind", "compute")
        node.setdefault("runtime_ns", 0)
    for item in graph["inputs"]:
        item.setdefault("freeable", True)
    for buffer in [*graph["inputs"], *(output for node in graph["nodes"] for output in node["outputs"])]:
        buffer.setdefault("size", 0)
    names = [node["name"] for node in graph["nodes"]]

    result = function(graph)
    reply = dict(result) if isinstance(result, Mapping) and "order" in result else {"order": result}
    if not isinstance(reply["order"], Iterable):
        return {"error": f"it returned {type(reply['order']).__name__}, and not an order"}
    return reply | {"order": [_node_name(item, names) for item in reply["order"]]}


def _node_name(item: Any, names: list[str]) -> str:
    if hasattr(item, "__index__") and 0 <= item < len(names):
        return str(names[item])
    name = item.get("name") if isinstance(item, Mapping) else item
    return name if isinstance(name, str) else f"<foreign {type(item).__name__}>"


def _name_of(function: Any) -> str:
    while isinstance(function, functools.partial):
        function = function.func
    name = re.sub(r"\W", "", getattr(function, "__name__", None) or type(function).__name__)
    return name + "_" if name in ("", "estimate") else name


def _count_arguments(function: Callable[..., Any]) -> int:
    """1 for most passes, 4 for one like `topological_sort_lpmf`, 5 for one like `reorder_for_peak_memory`."""
    if not callable(function):
        raise TypeError(f"peakfuzz tests a function, not {type(function).__name__}")
    try:
        signature = inspect.signature(function)
    except ValueError:  # Compiled code may not say.
        return 1
    for count in (1, 4, 5):
        try:
            signature.bind(*range(count))
        except TypeError:
            continue
        return count
    raise TypeError(
        f"{_name_of(function)}{signature} must take a graph, a list of scheduler nodes, or the arguments of "
        "topological_sort_lpmf or of reorder_for_peak_memory; bind any others with functools.partial"
    )


class _GraphDetector(dict[str, Any]):
    """Exits with 0 as soon as it is used as a dict, which shows that the function takes a graph and not nodes."""

    def __getitem__(self, key: Any) -> Any:
        os._exit(0 if isinstance(key, str) else 1)

    def __iter__(self) -> Any:  # Having this keeps dict() and ** from reading past the methods below.
        return super().__iter__()

    def __getattribute__(self, name: str) -> Any:
        if name in ("get", "items", "keys", "values", "setdefault"):
            os._exit(0)
        return super().__getattribute__(name)

    def copy(self) -> _GraphDetector:
        return self

    def pop(self, key: Any = None, *_default: Any) -> Any:
        return self[key]


def _reads_a_graph(function: Callable[..., Any]) -> bool:
    """Calls the function in a child process, so that the call has no effect on this one."""

    def probe() -> None:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGALRM])
        signal.alarm(_PROBE_SECONDS)
        sys.stdout = sys.stderr = open(os.devnull, "w")
        list(function(_GraphDetector(format="peakfuzz.graph", version=1, inputs=[], nodes=[], outputs=[])))

    with awaitable_children():
        return os.waitpid(fork(probe), 0)[1] == 0


def serve(
    function: Callable[..., Any],
    *,
    budget: float | None = None,
    takes: Takes | None = None,
    invariant: Sequence[str] = ("repeat",),
) -> NoReturn:
    """Makes this process a worker for `peakfuzz fuzz --target exec:COMMAND`. The arguments are those of `check`."""
    FunctionUnderTest(function, takes, budget, invariant).serve()
