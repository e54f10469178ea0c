"""Internal: writes repro.py, which is the case as an ordinary program with the one check that it fails."""

import multiprocessing
import resource
import runpy
import signal
import sys
import traceback
from collections.abc import Callable
from typing import Any

import torch

from peakfuzz._quoting import Code, call, constant, defined_by, lazily, script
from peakfuzz._scripts import patching
from peakfuzz._suite import Json
from peakfuzz.compile import _checks, _operations
from peakfuzz.compile._case import Case
from peakfuzz.compile._compiling import STOCK_SLOWDOWN, WAITING, innermost
from peakfuzz.compile._kernels import KernelFault
from peakfuzz.compile._options import DISTRIBUTED, MANUAL, assume_a_gpu, needs_functions, with_functions
from peakfuzz.compile._ranks import diverges, issued_by, on_two_ranks, or_any_failure, raced, wrong_order

_RUN: Any = Code("run", __name__)
COMPILE: Any = Code("torch.compile", __name__)
ENDING = """\
if __name__ == "__main__":
    try:
        sys.exit(check())
    except Exception:
        traceback.print_exc()
        sys.exit(3)"""


def raises(work: Callable[[], object], exception: str) -> str | None:
    try:
        work()
    except BaseException as error:  # A user's pass may call pytest.fail().
        if type(innermost(error)).__name__ != exception:
            raise
        return traceback.format_exc()
    return None


def spending_at_most(seconds: int, check: Callable[[], str | None]) -> str | None:
    """An endless loop ends the process, long before a limit on the time that passes could."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds + 1))
    return check()


def status_of(check: Callable[[], str | None], seconds: float) -> int | None:
    """How a process that runs the check ends. None if it does not."""
    child = multiprocessing.get_context("fork").Process(target=lambda: sys.exit(check()))
    child.start()
    child.join(seconds)
    status = child.exitcode
    child.kill()
    return status


def hangs(status: int | None) -> str | None:
    return "It hangs." if status in (None, -signal.SIGXCPU) else None


def dies(status: int | None) -> str | None:
    return f"It is killed by signal {-status}." if status is not None and status < 0 else None


def fails(status: int | None) -> str | None:
    """A kernel that goes astray may kill the process, raise, or only spoil a value."""
    return None if status == 0 else f"It ends with status {status}."


def repro(case: Case, failure: Json, patches: list[str], user_options: Json) -> str:
    """`user_options` install the user's pass."""
    source = defined_by("program", Code(case.source.strip(), _operations.__name__))
    settings = call(with_functions, case.settings) if needs_functions(case.settings) else case.settings
    options = call(dict, settings, **user_options) if user_options else settings
    compiled = constant("compiled", call(COMPILE, source, fullgraph=True, dynamic=case.dynamic, options=options))
    about = f"{failure['check']} in {failure['method']}, on PyTorch {torch.__version__}"
    title = f"{about}. It exits 1 while the fault shows, and 0 if not."
    may_overlap = any(name.startswith((DISTRIBUTED, MANUAL)) for name in case.settings) or (case.groups and patches)
    steps = [*patching(patches), *([call(assume_a_gpu)] if may_overlap else [])]
    write = _fault_on_ranks if case.groups else _fault
    fault = write(case, failure["check"], failure["evidence"], source, compiled)
    return script([title], steps, fault, Code(ENDING, __name__), defining=[source])


def shows(text: str, path: str) -> bool:
    """Runs a repro.py in this process."""
    with open(path, "w", encoding="utf-8") as file:
        file.write(text)
    try:
        return runpy.run_path(path)["check"]() is not None
    except Exception:
        traceback.print_exc()
        return False


def _compared(check: str, evidence: Json, observations: list[Any]) -> Any:
    if evidence.get("second_call"):
        observations = [call(_checks.twice, lazily(observation)) for observation in observations]
    if check == "aliasing":
        return call(_checks.wrong_sharing, *observations)
    if tolerances := evidence.get("tolerances"):
        return call(_checks.wrong_beyond_rounding, observations[0], observations[1], tolerances)
    return call(_checks.wrong_value, *observations)


def _limited(case: Case, check: str, fault: Any) -> Any:
    seconds = max(20, round(STOCK_SLOWDOWN * case.seconds))  # A cold compile needs some of that, whatever the case.
    return call(spending_at_most, seconds, lazily(fault)) if check == "timeout" else fault


def _fault(case: Case, check: str, evidence: Json, program: Any, compiled: Any) -> object:
    inputs: Any = Code("inputs", __name__)
    if check == "peak":
        profiles = [call(_checks.profiled, _RUN, function, inputs) for function in (program, compiled)]
        return call(_checks.high_peak, case.input_bytes(), *profiles)
    if check == "estimate":
        profile = lazily(call(_checks.profiled, _RUN, compiled, inputs))
        return call(_checks.wrong_estimate, call(_checks.with_estimates, profile))
    observations = [call(_RUN, function, Code("*inputs()", __name__)) for function in (program, compiled)]
    fault = _compared(check, evidence, observations)
    if check not in ("crash", "timeout"):
        return fault
    exception = evidence.get("exception")
    if exception not in (None, KernelFault.__name__):
        return call(raises, lazily(observations[1]), str(exception))
    status = call(status_of, lazily(_limited(case, check, fault)), WAITING * STOCK_SLOWDOWN * case.seconds)
    return call(hangs if check == "timeout" else fails if exception else dies, status)


def _fault_on_ranks(case: Case, check: str, evidence: Json, program: Any, compiled: Any) -> object:
    own_inputs = Code("*inputs(torch.distributed.get_rank())", __name__)
    observations = [call(_RUN, function, own_inputs) for function in (program, compiled)]
    eager_order, compiled_order = (call(issued_by, lazily(observation)) for observation in observations)
    limits = case.groups, WAITING * STOCK_SLOWDOWN * case.seconds
    rehearsal = lazily(observations[0])
    exception = evidence.get("exception")
    if exception not in (None, KernelFault.__name__):
        return call(on_two_ranks, lazily(call(raises, lazily(observations[1]), str(exception))), *limits)
    if evidence.get("ranks_agree"):
        return call(on_two_ranks, lazily(call(wrong_order, eager_order, compiled_order)), *limits)
    if check == "rank-divergence":
        fault = call(diverges, compiled_order)
        ranks = call(on_two_ranks, lazily(fault), *limits, patience=1.5 * case.seconds, rehearse=rehearsal)
    else:
        fault = call(raced, lazily(_compared(check, evidence, observations)))
        if check in ("wrong-value", "aliasing"):
            return call(on_two_ranks, lazily(fault), *limits)
        ranks = call(on_two_ranks, lazily(_limited(case, check, fault)), *limits, rehearse=rehearsal)
    return call(or_any_failure, lazily(ranks))
