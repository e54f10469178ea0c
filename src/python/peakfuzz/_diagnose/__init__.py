"""Internal: what `peakfuzz diagnose` starts in each process. src/workflows/diagnose.cc is the other side."""

import contextlib
import functools
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from peakfuzz._capture._folders import Folders
from peakfuzz._capture._recorder import Recorder, warn
from peakfuzz._capture._wrapping import Around, Wrappers


def diagnose_until_exit(capture: str, verdicts: str) -> None:
    _Diagnoser(Path(capture), Path(verdicts)).attach()


class _Diagnoser:
    """Keeps each graph that Inductor is given, and has it judged just before its first call."""

    def __init__(self, capture: Path, verdicts: Path) -> None:
        self._verdicts = verdicts
        self._now = threading.local()
        self._recorder = Recorder(Folders(capture), save_compile=False)
        self._wrappers = Wrappers({"torch._inductor.compile_fx:compile_fx": self._compile})

    def attach(self) -> None:
        self._recorder.attach()
        self._wrappers.install()

    def _detach(self) -> None:
        self._recorder.detach()
        self._wrappers.remove()

    def _compile(self, proceed: Around, *args: Any, **kwargs: Any) -> Any:
        if getattr(self._now, "compiles", False):  # It calls itself.
            return proceed(*args, **kwargs)
        from peakfuzz._diagnose._graph import Graph

        try:
            graph = Graph(*args, **kwargs)
        except Exception as error:
            warn(f"cannot keep a graph, so it is not judged: {error!r}")
            return proceed(*args, **kwargs)
        self._now.compiles, start = True, time.monotonic()
        try:
            compiled = proceed(*args, **kwargs)
        except Exception as error:
            if not _is_a_signal_to_dynamo(error):
                graph.compile_seconds = time.monotonic() - start
                self._judge(graph, error, graph.examples)
            raise
        finally:
            self._now.compiles = False
            graph.examples = []
        graph.compile_seconds = time.monotonic() - start
        if not callable(compiled):  # AOTInductor gives a path.
            return compiled
        return _with_first_call(compiled, functools.partial(self._judge, graph, compiled))

    def _judge(self, graph: Any, compiled: Any, arguments: Any) -> None:
        try:
            from peakfuzz._diagnose._verdict import judge_apart

            judge_apart(graph, compiled, list(arguments), self._verdicts, self._detach)
        except Exception as error:
            warn(f"cannot judge a graph: {error!r}")


def _is_a_signal_to_dynamo(error: Exception) -> bool:
    """With these, Dynamo traces again or runs the frame in eager mode."""
    exc = sys.modules["torch._dynamo.exc"]
    kinds = (exc.RestartAnalysis, exc.SkipFrame, exc.Unsupported, *exc.exceptions_allowed_to_be_fallback)
    return isinstance(error, kinds)


def _with_first_call(compiled: Callable[..., Any], before: Callable[[Any], None]) -> Callable[..., Any]:
    waiting = [before]

    @functools.wraps(compiled)
    def call(*arguments: Any) -> Any:
        # DDP's optimizer first calls each part on fake tensors.
        if waiting and not any(map(sys.modules["torch._subclasses.fake_tensor"].is_fake, arguments)):
            with contextlib.suppress(IndexError):  # Another thread took it.
                waiting.pop()(arguments)
        return compiled(*arguments)

    # By these, Dynamo would unwrap it and call the original.
    for name in [name for name in vars(call) if name.startswith("_torchdynamo")]:
        delattr(call, name)
    return call
