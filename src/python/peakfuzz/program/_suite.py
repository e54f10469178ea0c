"""Internal: answers the requests of the `program` suite."""

import contextlib
import inspect
import io
import logging
from collections.abc import Iterator
from types import CodeType
from typing import Any

from torch._inductor import comms, compile_fx, memory, scheduler  # noqa: F401 (compile_fx registers the backends)
from torch._inductor.codegen import wrapper

from peakfuzz import _hooks
from peakfuzz._patches import Patches
from peakfuzz._sources import source_of
from peakfuzz._suite import Json, Suite, Unsupported
from peakfuzz.program import _repro
from peakfuzz.program._compiling import holder_of
from peakfuzz.program._reading import read_functions
from peakfuzz.program._watching import PASSES, SEEN, compile_program

_OPTIONS = """enable_simple_overlap reorder_for_reducing_graph_partitions cudagraph_partition_memory_budget
    custom_should_partition_ops cudagraph_unsafe_unbacked_ops cudagraph_skip_dynamic_graphs"""
_SCHEDULER_STAGES = """compute_dependencies dead_node_elimination reorder_for_minimizing_partition compute_last_usage
    reorder_for_partition_with_simple_dependency should_partition get_graph_partition_signature codegen"""
_SCHEDULER_HELPERS = (
    "maybe_reorder_for_minimizing_partition free_buffers graph_partition get_graph_partition_symbol_inputs"
)


def create() -> Suite:
    return ProgramSuite()


def _stages() -> Json:
    stages = {name: getattr(scheduler.Scheduler, name) for name in _SCHEDULER_STAGES.split()}
    stages |= {name: getattr(comms, name) for name in PASSES if hasattr(comms, name)}
    stages["reorder_for_peak_memory"], stages["estimate"] = memory.reorder_for_peak_memory, memory.estimate_peak_memory
    return stages | {"memory_plan_reuse": wrapper.PythonWrapperCodegen.memory_plan_reuse}


def _code_of_stages() -> list[CodeType]:
    functions = [*_stages().values(), wrapper.AllocateLine.plan, wrapper.FreeIfNotReusedLine.plan]
    functions += [getattr(scheduler.Scheduler, name, None) for name in _SCHEDULER_HELPERS.split()]
    return [function.__code__ for function in functions if hasattr(function, "__code__")]


@contextlib.contextmanager
def _blame_the_harness_until_codegen() -> Iterator[None]:
    """Tracing and lowering are not under test, so what goes wrong in them is never a finding."""
    SEEN.clear()
    try:
        yield
    except Exception as error:
        if "graph" in SEEN:
            raise
        raise Unsupported(f"cannot lower this program: {type(error).__name__}: {error}"[:2000]) from error


class ProgramSuite:
    def __init__(self) -> None:
        self._code = _code_of_stages()
        self._lacks = [name for name in _OPTIONS.split() if holder_of(name) is None]
        # Some releases have this setting, but don't use it for partitions.
        if "cudagraph_skip_dynamic_graphs" not in inspect.getsource(scheduler):
            self._lacks.append("cudagraph_skip_dynamic_graphs")

    def attach(self, patches: Patches) -> Json:
        self._patches = patches
        logging.disable(logging.WARNING)  # Inductor logs a warning for each partition.
        peak_aware = hasattr(wrapper, "EfficientPeakEstimate")
        why = "this PyTorch's reuse planner keeps no estimate"
        return {
            "extensions": ["program"],
            "methods": [],
            "passes": [name for name in _stages() if name in PASSES or name == "reorder_for_peak_memory"],
            "lacks": self._lacks,
            "reuse_keeps_peak": peak_aware,
            "sources": {name: source for name, stage in _stages().items() if (source := source_of(stage))},
            "not_tested": [] if peak_aware else [{"what": "drift and prediction", "why": why}],
        }

    def answer(self, request: Json) -> Json:
        _hooks.rearm()
        with _blame_the_harness_until_codegen(), contextlib.redirect_stdout(io.StringIO()):
            seen = compile_program(request["program"])
        reply = {key: seen[key] for key in ("edges", "stages", "peak")}
        return reply | {"buffers": seen["names"].buffers, "functions": read_functions(seen)}

    def repro(self, request: Json) -> str:
        return _repro.script(request, self._patches.sources)

    def is_stand_in(self, value: Any) -> bool:
        return False  # Every node is Inductor's own.

    def forget_code(self) -> None:
        pass

    def code_under_test(self) -> list[CodeType]:
        return self._code
