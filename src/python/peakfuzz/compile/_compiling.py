"""Internal: compiles a case, runs it, and applies the checks."""

import contextlib
import dataclasses
import functools
import itertools
import os
import re
import signal
import traceback
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

import torch
from torch._decomp.decompositions_for_rng import PhiloxState
from torch._dynamo import exc
from torch._inductor import compile_fx, config
from torch.fx.experimental.symbolic_shapes import GuardOnDataDependentSymNode

from peakfuzz._suite import Json
from peakfuzz.compile import _checks, _tracing
from peakfuzz.compile._case import Case
from peakfuzz.compile._checks import Observation, Tolerances
from peakfuzz.compile._interpreting import interpreted
from peakfuzz.compile._kernels import CannotBuild, CheapKernels, KernelFault
from peakfuzz.compile._options import DISTRIBUTED, MANUAL, with_functions
from peakfuzz.compile._ranks import wrong_order
from peakfuzz.compile._reference import Reference, observe_twice
from peakfuzz.compile._simulation import Diverged, become_rank
from peakfuzz.compile._stages import Idle, Plan, Trace, Watcher

GENERATED = "generated code"
STOCK_SLOWDOWN = 3  # It starts cold.
# How much longer than its processor time a compile may take, since it waits for the C++ compiler on a busy machine.
WAITING = 10
_SHOWN = 64  # The elements of a tensor that evidence holds.
# With these, the compiler says that it does not take a program, which is no fault of order, aliasing or memory.
_REFUSALS = (
    exc.Unsupported,
    exc.UserError,
    exc.UncapturedHigherOrderOpError,
    exc.TorchRuntimeError,  # Dynamo could not trace it.
    GuardOnDataDependentSymNode,
)
_REORDER_COLLECTIVES = (
    *(f"bucket_{kind}_fx" for kind in ("all_gathers", "reduce_scatters", "all_reduces")),
    *("_fuse_ddp_communication", MANUAL, DISTRIBUTED + "enable_overlap_scheduling", "reorder_for_compute_comm_overlap"),
)
_REFUSES_ALIASES_IN_BLOCKS = "utils.py:_check_alias_and_mutation"


class Declined(Exception):
    """The case tests nothing. The message is the reason, in words that do not vary."""


class _TimedOut(BaseException):
    pass


@dataclasses.dataclass
class Run:
    """How one compile of a case went."""

    faults: dict[str, Json]  # The evidence, by check.
    trace: Trace
    error: BaseException | None = None
    checks: tuple[str, ...] = ("crash",)  # Those that were applied.
    peak: int | None = None  # With the inputs, if the plan asks for it.


class _Compiles:
    """Each rank's compiled function. Rank 1 has its own only if that could differ, as when a pass asks for the rank."""

    def __init__(self, case: Case, watcher: Watcher, compile_one: Callable[[], Any]) -> None:
        self._case, self._watcher = case, watcher
        self._function = functools.cache(lambda _rank: compile_one())

    def __call__(self, rank: int) -> Any:
        # A backward graph is compiled only after rank 1 has begun.
        plan = self._watcher.plan
        may_differ = (
            self._case.trains
            or self._case.is_uneven
            or self._watcher.traces[0].asks_rank
            or plan.user_pass
            or plan.is_stock
        )
        self._watcher.rank = rank if may_differ else 0
        if self._case.groups:
            become_rank(self._watcher.rank)
        return self._function(self._watcher.rank)


def run_fast(case: Case, eager: Reference, plan: Plan, kernels: CheapKernels | None) -> Run:
    inner = compile_fx.compile_fx_inner if plan.lowers else interpreted
    backend = functools.partial(compile_fx.compile_fx, inner_compile=inner)

    def compile_one() -> Any:
        if case.needs_dynamo:
            return torch.compile(case.load()["program"], backend=backend, fullgraph=True, dynamic=case.dynamic)
        return _compiled_at_first_call(backend, *_tracing.graph_of(case))

    if case.needs_dynamo:
        torch._dynamo.reset()
    watcher = Watcher(plan)
    with (
        config.patch(with_functions(case.settings)),
        watcher.installed(),
        kernels.installed() if kernels else contextlib.nullcontext(),
        # Only the random draws of a GPU use this state, and resetting it takes a twentieth of a compile.
        mock.patch.object(PhiloxState, "reset", lambda self: None),
    ):
        return _run(case, eager, _Compiles(case, watcher, compile_one), watcher)


def run_stock(case: Case) -> Run:
    case.seconds *= STOCK_SLOWDOWN
    options = with_functions(case.settings)
    watcher = Watcher(Plan(is_stock=True))

    def compile_one() -> Any:
        return torch.compile(case.load()["program"], fullgraph=True, dynamic=case.dynamic, options=options)

    # An exception may not survive the way to another process.
    return dataclasses.replace(_run(case, Reference(case), _Compiles(case, watcher, compile_one), watcher), error=None)


def _compiled_at_first_call(backend: Callable[..., Any], graph: Any, positions: list[int]) -> Any:
    made: list[Any] = []

    def function(*given: Any) -> Any:
        inputs = [given[position] for position in positions]
        if not made:
            made.append(backend(graph, list(inputs)))
        return made[0](*inputs)

    return function


@contextlib.contextmanager
def _within(seconds: float, waiting: float) -> Iterator[None]:
    def expire(*_frame: Any) -> None:
        raise _TimedOut

    signal.signal(signal.SIGALRM, expire)
    signal.signal(signal.SIGPROF, expire)
    # They repeat, since a finalizer would swallow the exception.
    signal.setitimer(signal.ITIMER_PROF, seconds, 1)
    signal.setitimer(signal.ITIMER_REAL, waiting * seconds, 1)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.setitimer(signal.ITIMER_REAL, 0)


def _run(case: Case, eager: Reference, compiles: _Compiles, watcher: Watcher) -> Run:
    faults: dict[str, Json | None] = {}
    trace, peak = watcher.traces[0], None
    try:
        with _within(case.seconds, WAITING if watcher.plan.is_stock else 3):
            if case.is_large and watcher.plan.lowers and not case.groups and not watcher.plan.user_pass:
                faults |= _memory_faults(case, eager, compiles(0))
            compiled = observe_twice(case, compiles)
            if watcher.plan.measures:
                events = _checks.profiled(case.names["run"], compiles(0), case.names["inputs"])
                peak = case.input_bytes() + _checks.peak_of(events)
    except _TimedOut as error:
        evidence = {"error": f"It did not end in {case.seconds:g} s.", "seconds": case.seconds}
        return Run({"timeout": evidence}, watcher.trace, error)
    except Diverged as error:
        evidence = {"order": error.issued[0], "other": error.issued[1], "ranks_agree": False}
        trace.add_other_rank(watcher.traces[1])
        return Run({"rank-divergence": evidence}, trace, None, ("rank-divergence",))
    except (KeyboardInterrupt, CannotBuild, Idle):
        raise
    except BaseException as error:  # A user's pass may call pytest.fail(), which raises no Exception.
        evidence, user = crash_evidence(innermost(error)), watcher.plan.user_pass
        if not (user and watcher.trace.in_pass and watcher.trace.passes[-1][0] == user.name):
            _decline_if_refused(innermost(error), str(evidence["frame"]))
        return Run({"crash": evidence}, watcher.trace, error)
    trace.add_other_rank(watcher.traces[1])
    for rank, (right, got) in enumerate(zip(eager.observations, compiled.results, strict=True)):
        found = {
            "wrong-value": _value_evidence(right, got, eager.tolerances),
            "aliasing": _sharing_evidence(right, got),
        }
        for check, seen in found.items():
            faults[check] = faults.get(check) or (seen | {"rank": rank} if seen and case.groups else seen)
    if case.groups:
        is_hazard = _should_keep_order(case) and wrong_order(eager.issued, compiled.issued[0])
        faults["rank-divergence"] = (
            {"order": compiled.issued[0], "other": eager.issued, "ranks_agree": True} if is_hazard else None
        )
    failed = {check: evidence for check, evidence in faults.items() if evidence is not None}
    return Run(failed, trace, None, ("crash", *faults), peak)


def _should_keep_order(case: Case) -> bool:
    """A backward graph has no order of the program's, and these passes are there to change it."""
    values = (case.settings.get(name, getattr(config, name, None)) for name in _REORDER_COLLECTIVES)
    return not case.trains and all(value in (None, False, "none") for value in values)


def _memory_faults(case: Case, eager: Reference, function: Any) -> dict[str, Json | None]:
    profile = functools.partial(_checks.profiled, case.names["run"], function, case.names["inputs"])
    # Only static sizes are known here.
    events, estimates = (profile(), []) if case.needs_dynamo else _checks.with_estimates(profile)
    faults: dict[str, Json | None] = {"peak": None}
    if _checks.high_peak(inputs := case.input_bytes(), eager.events, events):
        faults["peak"] = {"measured": inputs + _checks.peak_of(events), "eager": inputs + _checks.peak_of(eager.events)}
    for count, (estimate, measured) in enumerate(_checks.peaks_of_graphs(events, estimates), 1):
        is_wrong = _checks.wrong_estimate((events, estimates[:count]))
        evidence = {"measured": measured, "estimate": estimate, "backward": count > 1} if is_wrong else None
        faults["estimate"] = faults.get("estimate") or evidence
    return faults


def _value_evidence(eager: Observation, compiled: Observation, tolerances: Tolerances) -> Json | None:
    for position, (name, right) in enumerate(eager.items()):
        if not _checks.wrong_beyond_rounding({name: right}, compiled, tolerances):
            continue
        wrong = compiled[name]
        first = 0
        if right.shape == wrong.shape:
            first = int(_checks.differing(right, wrong, tolerances.get(name)).to(torch.uint8).argmax())
        start = first - first % _SHOWN
        shown = {side: _excerpt(tensor, start) for side, tensor in (("expected", right), ("actual", wrong))}
        place = {"tensor": name, "element": first, "start": start, "second_call": 2 * position >= len(eager)}
        return place | shown | ({"tolerances": tolerances} if tolerances else {})
    return None


def _excerpt(tensor: Any, start: int) -> Json:
    values = [f"{value:.9g}" for value in tensor.detach().flatten()[start : start + _SHOWN].tolist()]
    return {"dtype": str(tensor.dtype).removeprefix("torch."), "shape": list(tensor.shape), "values": values}


def _sharing_evidence(eager: Observation, compiled: Observation) -> Json | None:
    for position, b in enumerate(eager):
        for a in itertools.islice(eager, position):
            if _checks.wrong_sharing({a: eager[a], b: eager[b]}, compiled):
                shared = _checks.share_memory(eager[a], eager[b])
                return {"first": a, "second": b, "shared_in_eager": shared, "second_call": 2 * position >= len(eager)}
    return None


def innermost(error: BaseException) -> BaseException:
    """Looks through the exceptions in which the compiler wraps an error."""
    while isinstance(getattr(error, "inner_exception", None), BaseException) or (
        type(error).__name__ in ("LoweringException", "SubgraphLoweringException") and error.__context__
    ):
        error = getattr(error, "inner_exception", None) or error.__context__  # type: ignore[assignment]
    return error


def _decline_if_refused(error: BaseException, frame: str) -> None:
    if isinstance(error, _REFUSALS):
        raise Declined(f"the compiler declines it with {type(error).__name__}") from error
    if re.search(r"\b(CUDA|Triton|triton)\b", str(error)):
        raise Declined("a pass asks for a GPU") from error
    if "this behavior is banned in compile" in str(error):
        raise Declined("the compiler declines a write through an as_strided of a view") from error
    if frame == _REFUSES_ALIASES_IN_BLOCKS:
        raise Declined("the compiler declines a block that is given aliases") from error


def crash_evidence(error: BaseException) -> Json:
    frame = GENERATED
    for entry, _ in traceback.walk_tb(error.__traceback__):
        module = str(entry.f_globals.get("__name__"))
        if module.startswith("torch._inductor.runtime.compile_tasks"):
            frame = GENERATED
            break
        # Calls of an operation pass through these, so they say nothing of the place.
        if module.partition(".")[0] not in ("peakfuzz", "None") and module not in ("torch._ops", "torch._tensor"):
            frame = f"{os.path.basename(entry.f_code.co_filename)}:{entry.f_code.co_name}"
    text = str(error) if isinstance(error, KernelFault) else f"{type(error).__name__}: {error}"
    return {"error": text[:2000], "exception": type(error).__name__, "frame": frame}
