"""Internal: compiles an excerpt, each time in a fork of its own, since a wrong kernel can spoil a process."""

import contextlib
import functools
import logging
import tempfile
import threading
import time
import traceback
from collections.abc import Callable
from typing import Any, TypeVar

import torch
from torch._inductor import compile_fx, config

from peakfuzz._diagnose._apart import Failed, apart
from peakfuzz._diagnose._comparing import Comparison
from peakfuzz._diagnose._excerpt import Excerpt
from peakfuzz._suite import Json
from peakfuzz.compile._blame import Blame, at_stage
from peakfuzz.compile._compiling import Run, crash_evidence, innermost
from peakfuzz.compile._interpreting import interpreted
from peakfuzz.compile._kernels import CannotBuild, CheapKernels, find_compiler
from peakfuzz.compile._stages import Plan, Watcher

_T = TypeVar("_T")
_OBSERVING = ("apply_graph_pass", "apply_gm_pass")


def crash_fault(error: BaseException) -> Json:
    evidence = crash_evidence(innermost(error))
    symptom = f"raises {evidence['exception']} in {evidence['frame']}"
    frames = traceback.walk_tb(innermost(error).__traceback__)
    observers = (frame.f_locals["self"] for frame, _ in frames if frame.f_code.co_name in _OBSERVING)
    evidence["in_pass"] = next((observer.passname for observer in observers), None)
    return evidence | {"symptom": symptom, "headline": f"Eager mode runs the graph, but compiled, it {symptom}."}


class Trials:
    def __init__(self, options: Json, scratch: str, patience: float) -> None:
        """One compile gets `patience` seconds."""
        self._options, self._scratch, self._patience = options, scratch, patience
        self._blamed: dict[Any, Json] = {}
        self.has_cheap_kernels = True
        self.deadline = float("inf")  # After this, no excerpt shows anything.

    def within(self, work: Callable[[], _T], compiles: int = 1) -> _T:
        return apart(work, compiles * self._patience)

    def shows(self, excerpt: Excerpt, check: str, symptom: str) -> Json | None:
        """The evidence, if the excerpt has that fault."""
        if time.monotonic() > self.deadline:
            return None
        with contextlib.suppress(Failed):
            evidence = self._quick_faults(excerpt).get(check)
            return evidence if evidence and evidence["symptom"] == symptom else None
        return None

    def stock(self, excerpt: Excerpt, settings: Json, backend: str = "inductor") -> tuple[dict[str, Json], int, bool]:
        """The faults, how many tensors were too loose to compare, and whether all were. Raises Failed."""

        def work() -> tuple[dict[str, Json], int, bool]:
            program, comparison = excerpt.load()
            with config.patch(self._options | settings):
                compiled = torch.compile(program, backend=backend, fullgraph=True, dynamic=excerpt.dynamic)
                return faults_of(comparison, compiled)[0], len(comparison.loose), comparison.proved_nothing

        return self.within(work)

    def mends(self, excerpt: Excerpt, settings: Json, backend: str = "inductor") -> bool:
        with contextlib.suppress(Failed):
            if backend == "inductor" and self.has_cheap_kernels:
                return not Trials(self._options | settings, self._scratch, self._patience)._quick_faults(excerpt)
            return not self.stock(excerpt, settings, backend)[0]
        return False

    def blame(self, excerpt: Excerpt, check: str) -> Json:
        def work() -> Json:
            probe = functools.partial(self._run, excerpt, *excerpt.load())
            whole = probe(Plan())
            return Blame(whole, Plan(), probe).of(check) if check in whole.faults else at_stage("codegen")

        if (key := (excerpt, check, self.has_cheap_kernels)) not in self._blamed:
            self._blamed[key] = self.within(work, compiles=10)
        return self._blamed[key]

    def _quick_faults(self, excerpt: Excerpt) -> dict[str, Json]:
        return self.within(lambda: self._run(excerpt, *excerpt.load(), Plan()).faults)

    def _run(self, excerpt: Excerpt, program: Any, comparison: Comparison, plan: Plan) -> Run:
        def run(kernels: Any) -> Run:
            torch._dynamo.reset()
            inner = compile_fx.compile_fx_inner if plan.lowers else interpreted
            backend, watcher = functools.partial(compile_fx.compile_fx, inner_compile=inner), Watcher(plan)
            with config.patch(self._options), watcher.installed(), kernels:
                compiled = torch.compile(program, backend=backend, fullgraph=True, dynamic=excerpt.dynamic)
                faults, error = faults_of(comparison, compiled)
            return Run(faults, watcher.trace, error)

        if self.has_cheap_kernels and (compiler := find_compiler()):
            with contextlib.suppress(CannotBuild):
                return run(CheapKernels(compiler, tempfile.mkdtemp(dir=self._scratch)).installed())
        return run(contextlib.nullcontext())


def faults_of(comparison: Comparison, compiled: Any) -> tuple[dict[str, Json], BaseException | None]:
    try:
        seen = comparison.run(compiled, *comparison.inputs())
    except Exception as error:
        return {"crash": crash_fault(error)}, error
    return comparison.faults(seen), None


def prepare_for_compiles() -> None:
    """The script may be in the middle of a compile, and have pools and locks that did not survive the fork."""
    torch._dynamo.convert_frame.compile_lock = threading.RLock()
    torch._dynamo.callback_handler.clear = lambda: None  # It refuses to be reset during a compile.
    config.compile_threads, config.fx_graph_cache = 1, False
    torch._functorch.config.enable_autograd_cache = False
    torch._dynamo.config.suppress_errors = False
    config.trace.enabled = False
    logging.disable(logging.CRITICAL)  # The trace log is the script's.
