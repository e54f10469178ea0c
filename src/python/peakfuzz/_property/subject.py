"""Internal: puts a user's function behind the worker protocol."""

from __future__ import annotations

import functools
import importlib
import inspect
import mmap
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
from peakfuzz.compile._hooks import FX_HOOKS, OVERLAP_HOOK, SCHEDULER_HOOKS

Takes = Literal["graph", "nodes", "fx"]

_INVARIANTS = ("repeat", "rename", "scale")
_PROBE_SECONDS = 10
# The exit codes of the trial call.
_GRAPH, _NODES, _FX = 0, 1, 2


class FunctionUnderTest:
    """A function, and what it promises. Raises TypeError or ValueError if it can't be tested."""

    def __init__(
        self,
        function: Callable[..., Any],
        takes: Takes | None,
        hook: str | None,
        budget: float | None,
        invariant: Sequence[str],
    ) -> None:
        if takes not in (None, "graph", "nodes", "fx"):
            raise ValueError(f'takes must be "graph", "nodes" or "fx", not {takes!r}')
        if hook not in (None, *FX_HOOKS, *SCHEDULER_HOOKS):
            raise ValueError(f"hook must be one of {', '.join((*FX_HOOKS, *SCHEDULER_HOOKS))}, not {hook!r}")
        if hook and takes not in (None, "fx" if hook in FX_HOOKS else "nodes"):
            raise ValueError(f"a pass for {hook} does not take {takes!r}; leave takes out")
        if budget is not None and not 0 <= budget < float("inf"):
            raise ValueError(f"budget is the share by which the peak may rise, such as 0 or 0.1, not {budget!r}")
        if not set(invariant) <= set(_INVARIANTS):
            raise ValueError(f"invariant must list some of {_INVARIANTS}, not {invariant!r}")
        self.function = function
        self.name = _name_of(function)
        # PyTorch also tells a pass of this class whether the graph is for inference.
        is_told_more = any(base.__name__ == "CustomInferenceAwareGraphPass" for base in type(function).__mro__)
        self.arguments = 1 if is_told_more else _count_arguments(function)
        if not takes and not hook:
            takes = "fx" if is_told_more else _by_trial(function) if self.arguments == 1 else "nodes"
        self.takes = takes
        self.hook = hook or (FX_HOOKS[0] if takes == "fx" else None)  # With one, it is tested in real compiles.
        if (self.hook or takes == "graph") and self.arguments != 1:
            raise TypeError(
                f"{self.name} must take the {'nodes' if hook in SCHEDULER_HOOKS else 'graph'} as its one argument"
            )
        if self.hook and set(invariant) - {"repeat"}:
            raise ValueError("invariant is not checked in a real compile; leave it out")
        self.method: Json = {"name": self.name, "budget": budget, "invariant": list(invariant)}
        self.trusted_calls: set[str] = set()
        self._changed = mmap.mmap(-1, 1)  # The workers are forks, and share it.
        if takes != "graph":
            # Imported once here, and not by each forked worker.
            try:
                importlib.import_module("peakfuzz.compile._user_pass" if self.hook else "peakfuzz._property.inductor")
            except ImportError as error:
                raise TypeError(
                    f"{self.name} seems to be a pass of Inductor's, which needs PyTorch 2.9 or later ({error}). "
                    'If it takes a graph, say takes="graph".'
                ) from error

    @property
    def has_changed_something(self) -> bool:
        return self._changed[0] != 0

    def note_change(self) -> None:
        self._changed[0] = 1

    def words(self) -> list[str]:
        from peakfuzz._property.vocabulary import words_of

        return words_of(self.function, self.hook == OVERLAP_HOOK)

    def serve(self) -> NoReturn:
        if self.hook is None:
            _serve.serve(lambda: _Responder(self))
        from peakfuzz.compile._stages import UserPass
        from peakfuzz.compile._user_pass import UserPassSuite

        given = UserPass(self.name, self.function, self.hook), self.method["budget"], self.trusted_calls
        _serve.serve(lambda: _serve.Server(lambda: UserPassSuite(*given, self.note_change), []))


class _Responder:
    def __init__(self, subject: FunctionUnderTest) -> None:
        source = source_of(subject.function)
        self._note_change = subject.note_change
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
            given = [node["name"] for node in request["graph"]["nodes"]]
            answer = self._answer(request)
            if answer.get("order", given) != given:
                self._note_change()
            return answer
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
    """Exits as soon as it is used as a dict, a list or an FX graph, which shows what the function takes."""

    def __getitem__(self, key: Any) -> Any:
        os._exit(_GRAPH if isinstance(key, str) else _NODES)

    def __iter__(self) -> Any:  # Having this keeps dict() and ** from reading past the methods below.
        return super().__iter__()

    def __getattribute__(self, name: str) -> Any:
        if name in ("get", "items", "keys", "values", "setdefault"):
            os._exit(_GRAPH)
        if name in ("nodes", "find_nodes", "owning_module", "graph", "eliminate_dead_code", "lint"):
            os._exit(_FX)
        return super().__getattribute__(name)

    def copy(self) -> _GraphDetector:
        return self

    def pop(self, key: Any = None, *_default: Any) -> Any:
        return self[key]


def _by_trial(function: Callable[..., Any]) -> Takes:
    """Calls the function in a child process, so that the call has no effect on this one."""

    def probe() -> None:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGALRM])
        signal.alarm(_PROBE_SECONDS)
        sys.stdout = sys.stderr = open(os.devnull, "w")
        try:
            list(function(_GraphDetector(format="peakfuzz.graph", version=1, inputs=[], nodes=[], outputs=[])))
        except Exception as error:
            # PyTorch's own helpers, such as the pattern matcher, check the type before they look inside.
            os._exit(_FX if "GraphModule" in str(error) or "fx.Graph" in str(error) else _NODES)

    with awaitable_children():
        code = os.waitstatus_to_exitcode(os.waitpid(fork(probe), 0)[1])
    return "fx" if code == _FX else "graph" if code == _GRAPH else "nodes"


def serve(
    function: Callable[..., Any],
    *,
    budget: float | None = None,
    takes: Takes | None = None,
    hook: str | None = None,
    invariant: Sequence[str] = ("repeat",),
) -> NoReturn:
    """Makes this process a worker for `peakfuzz fuzz --target exec:COMMAND`. The arguments are those of `check`."""
    FunctionUnderTest(function, takes, hook, budget, invariant).serve()
