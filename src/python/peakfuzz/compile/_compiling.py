"""Internal: compiles a case, runs it, and applies the checks."""

import contextlib
import dataclasses
import functools
import itertools
import os
import signal
import traceback
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

import torch
from torch._decomp.decompositions_for_rng import PhiloxState
from torch._dynamo import exc
from torch._inductor import compile_fx
from torch.fx.experimental.symbolic_shapes import GuardOnDataDependentSymNode

from peakfuzz._suite import Json
from peakfuzz.compile import _checks, _stages, _tracing
from peakfuzz.compile._case import Case
from peakfuzz.compile._checks import Observation
from peakfuzz.compile._kernels import CheapKernels, KernelFault
from peakfuzz.compile._stages import Plan, Trace

GENERATED = "generated code"
STOCK_SLOWDOWN = 10  # The first one also builds a precompiled header.
_SHOWN = 64  # The elements of a tensor that evidence holds.
# With these, the compiler says that it does not take a program, which is no fault of order, aliasing or memory.
_REFUSALS = (
    exc.Unsupported,
    exc.UserError,
    exc.UncapturedHigherOrderOpError,
    exc.TorchRuntimeError,  # Dynamo could not trace it.
    GuardOnDataDependentSymNode,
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


class Reference:
    """What eager mode does with a case."""

    def __init__(self, case: Case) -> None:
        program = case.names["program"]
        self.observation = _checks.twice(lambda: case.observe(program))
        self.events = _checks.profiled(case.names["run"], program, case.names["inputs"]) if case.is_large else []


def run_fast(case: Case, eager: Reference, plan: Plan, kernels: CheapKernels | None) -> Run:
    trace = Trace()
    inner = compile_fx.compile_fx_inner if plan.lowers else _stages.interpreted
    backend = functools.partial(compile_fx.compile_fx, inner_compile=inner)
    if case.needs_dynamo:
        torch._dynamo.reset()
        function = torch.compile(case.load()["program"], backend=backend, fullgraph=True, dynamic=case.dynamic)
    else:
        function = _compiled_at_first_call(backend, *_tracing.graph_of(case))
    with (
        _stages.following(plan, case.options, trace),
        kernels.installed() if kernels else contextlib.nullcontext(),
        # Only the random draws of a GPU use this state, and resetting it takes a twentieth of a compile.
        mock.patch.object(PhiloxState, "reset", lambda self: None),
    ):
        return _run(case, eager, function, trace, measures=case.is_large and plan.lowers)


def run_stock(case: Case) -> Run:
    case.seconds *= STOCK_SLOWDOWN
    function = torch.compile(case.names["program"], fullgraph=True, dynamic=case.dynamic, options=case.options)
    # An exception may not survive the way to another process.
    return dataclasses.replace(_run(case, Reference(case), function, Trace(), case.is_large), error=None)


def _compiled_at_first_call(backend: Callable[..., Any], graph: Any, positions: list[int]) -> Any:
    made: list[Any] = []

    def function(*given: Any) -> Any:
        inputs = [given[position] for position in positions]
        if not made:
            made.append(backend(graph, list(inputs)))
        return made[0](*inputs)

    return function


@contextlib.contextmanager
def _within(seconds: float) -> Iterator[None]:
    def expire(*_frame: Any) -> None:
        raise _TimedOut

    signal.signal(signal.SIGALRM, expire)
    signal.setitimer(signal.ITIMER_REAL, seconds, 1)  # It repeats, since a finalizer would swallow the exception.
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def _run(case: Case, eager: Reference, function: Any, trace: Trace, measures: bool) -> Run:
    faults: dict[str, Json | None] = {}
    try:
        with _within(case.seconds):
            if measures:
                faults |= _memory_faults(case, eager, function)
            compiled = _checks.twice(lambda: case.observe(function))
    except _TimedOut as error:
        return Run(
            {"timeout": {"error": f"It did not end in {case.seconds:g} s.", "seconds": case.seconds}}, trace, error
        )
    except Exception as error:
        return Run({"crash": _crash_evidence(error)}, trace, error)
    faults["wrong-value"] = _value_evidence(eager.observation, compiled)
    faults["aliasing"] = _sharing_evidence(eager.observation, compiled)
    return Run(
        {check: evidence for check, evidence in faults.items() if evidence is not None}, trace, None, ("crash", *faults)
    )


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


def _value_evidence(eager: Observation, compiled: Observation) -> Json | None:
    for position, (name, right) in enumerate(eager.items()):
        if not _checks.wrong_value({name: right}, compiled):
            continue
        wrong = compiled[name]
        first = int((right != wrong).flatten().to(torch.uint8).argmax()) if right.shape == wrong.shape else 0
        start = first - first % _SHOWN
        shown = {side: _excerpt(tensor, start) for side, tensor in (("expected", right), ("actual", wrong))}
        return {"tensor": name, "element": first, "start": start, "second_call": 2 * position >= len(eager), **shown}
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


def _crash_evidence(error: BaseException) -> Json:
    error = innermost(error)
    if isinstance(error, _REFUSALS):
        raise Declined(f"the compiler declines it with {type(error).__name__}") from error
    frame = GENERATED
    for entry, _ in traceback.walk_tb(error.__traceback__):
        module = str(entry.f_globals.get("__name__"))
        if module.startswith("torch._inductor.runtime.compile_tasks"):
            frame = GENERATED
            break
        # Calls of an operation pass through these, so they say nothing of the place.
        if module.partition(".")[0] not in ("peakfuzz", "None") and module not in ("torch._ops", "torch._tensor"):
            frame = f"{os.path.basename(entry.f_code.co_filename)}:{entry.f_code.co_name}"
    if frame == _REFUSES_ALIASES_IN_BLOCKS:
        raise Declined("the compiler declines a block that is given aliases") from error
    text = str(error) if isinstance(error, KernelFault) else f"{type(error).__name__}: {error}"
    return {"error": text[:2000], "exception": type(error).__name__, "frame": frame}
