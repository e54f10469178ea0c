"""Internal: the hooks of a capture. Each calls what it wraps, and no failure of its own reaches the script."""

from __future__ import annotations

import contextlib
import sys
import threading
import weakref
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from peakfuzz._capture import _folders, _signature
from peakfuzz._capture._wrapping import Around, Wrappers

if TYPE_CHECKING:
    from peakfuzz._capture._record import Record

_SCHEDULER = "torch._inductor.scheduler:Scheduler."


def warn(message: str) -> None:
    """This avoids `warnings`, which the script may have turned into errors."""
    with contextlib.suppress(OSError, ValueError, AttributeError):
        sys.stderr.write(f"peakfuzz: {message}\n")


def _miss_compiled_graph(_find: Around, *_args: Any, **_kwargs: Any) -> Any:
    return None, None, {"cache_status_detailed": "miss"}


def _miss_compiled_function(_load: Around, *_args: Any, **_kwargs: Any) -> None:
    return None


class _InProgress(threading.local):
    """The compiles of this thread, with the innermost last, since a compile may start another."""

    def __init__(self) -> None:
        self.records: list[Record | None] = []
        self.saved: list[dict[str, str | bytes]] = []


class Recorder:
    def __init__(self, folders: _folders.Folders, save_compile: bool) -> None:
        self._folders = folders
        self._now = _InProgress()
        self._save_compile = save_compile
        self._record_of: weakref.WeakKeyDictionary[Any, Record] = weakref.WeakKeyDictionary()  # By scheduler.
        hooks: dict[str, Around] = {
            _SCHEDULER + "__init__": self._schedule,
            _SCHEDULER + "create_foreach_nodes": self._before_fusion,
            _SCHEDULER + "process_grouped_nodes": self._after_reordering,
            "torch._inductor.memory:reorder_for_peak_memory": self._reorder,
            "torch._inductor.comms:reorder_compute_and_comm_for_overlap": self._reorder,
            "torch._inductor.comms:simple_overlap": self._reorder,
            "torch._inductor.graph:GraphLowering.codegen": self._generate_code,
            # A cache hit skips the scheduler. Lookups are made to miss, since the script may turn any setting back on.
            # The first serves the FX graph and AOTAutograd caches, both local and remote. Kernels stay cached.
            "torch._inductor.codecache:GuardedCache.find_guarded_entry": _miss_compiled_graph,
            "torch._dynamo.package:DiskDynamoCache.load": _miss_compiled_function,
            "torch._inductor.compile_fx:fx_codegen_and_compile": self._compile,
        }
        wrappers = Wrappers(hooks)
        self.attach, self.detach = wrappers.install, wrappers.remove

    @property
    def _record(self) -> Record | None:
        return self._now.records[-1] if self._now.records else None

    @contextlib.contextmanager
    def _trying(self, what: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            problem = f"could not {what}: {type(error).__name__}: {error}"
            if self._record is not None:
                self._record.problems.append(problem)
            warn(problem)

    def _schedule(self, construct: Around, scheduler: Any, *args: Any, **kwargs: Any) -> None:
        self._now.records.append(None)
        is_saved = False
        with self._trying("capture a graph"):
            from peakfuzz._capture._record import Record

            record = self._now.records[-1] = Record(self._folders)
            self._record_of[scheduler] = record
            # Only the outermost graph of a compile can be compiled again.
            while self._now.saved and self._now.saved[-1] and not record.is_subgraph:
                name, content = self._now.saved[-1].popitem()
                _folders.write(record.folder / name, content)
                is_saved |= name == _folders.FX_GRAPH
        failure = None
        try:
            construct(scheduler, *args, **kwargs)
        except BaseException as error:
            failure = error
            raise
        finally:
            with self._trying("finish capturing a graph"):
                if self._record is not None:
                    self._record.finish(scheduler, failure)
                    if is_saved:
                        _signature.sign(self._record.folder)
            self._now.records.pop()

    def _before_fusion(self, proceed: Around, scheduler: Any) -> Any:
        with self._trying("capture a graph before fusion"):
            if self._record is not None:
                self._record.before_fusion(scheduler.nodes)
        return proceed(scheduler)

    def _after_fusion(self, nodes: Any) -> None:
        with self._trying("capture a graph after fusion"):
            if self._record is not None:
                self._record.after_fusion(nodes)

    def _reorder(self, method: Around, nodes: Any, *args: Any, **kwargs: Any) -> Any:
        self._after_fusion(nodes)
        order = method(nodes, *args, **kwargs)
        with self._trying("capture an order"):
            if self._record is not None:
                self._record.reordered(method.__name__, order)
        return order

    def _after_reordering(self, proceed: Around, scheduler: Any) -> Any:
        self._after_fusion(scheduler.nodes)  # Settings may have turned every reorder off.
        return proceed(scheduler)

    def _compile(self, proceed: Around, graph: Any, inputs: Any, *args: Any, **options: Any) -> Any:
        files: dict[str, str | bytes] = {}
        # The graph is saved first, since the compile rewrites it.
        with self._trying("save an FX graph, so that it can't be compiled again"):
            files[_folders.FX_TEXT] = graph.print_readable(print_output=False, include_stride=True, include_device=True)
            if self._save_compile:
                from peakfuzz._capture._saved import saved_graph

                files[_folders.FX_GRAPH] = _folders.json_text(saved_graph(graph, inputs, options))
        self._now.saved.append(files)
        try:
            return proceed(graph, inputs, *args, **options)
        finally:
            self._now.saved.pop()

    def _generate_code(self, generate: Around, lowering: Any) -> Any:
        result = generate(lowering)
        with self._trying("save generated code"):
            if record := self._record_of.pop(lowering.scheduler, None):
                record.generated(result[0].value)
                if self._save_compile:
                    _folders.write(record.folder / _folders.OUTPUT_CODE, result[0].value)
                if (record.folder / _folders.SIGNATURE).exists():
                    _signature.sign(record.folder)
        return result
