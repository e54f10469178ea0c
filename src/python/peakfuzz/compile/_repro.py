"""Internal: writes repro.py, which is the case as an ordinary program with the one check that it fails."""

import multiprocessing
import runpy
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
from peakfuzz.compile._compiling import STOCK_SLOWDOWN, innermost
from peakfuzz.compile._kernels import KernelFault

_ENDING = """\
if __name__ == "__main__":
    try:
        sys.exit(check())
    except Exception:
        traceback.print_exc()
        sys.exit(3)"""


def raises(work: Callable[[], object], exception: str) -> str | None:
    try:
        work()
    except Exception as error:
        if type(innermost(error)).__name__ != exception:
            raise
        return traceback.format_exc()
    return None


def status_of(check: Callable[[], str | None], seconds: float) -> int | None:
    """How a process that runs the check ends. None if it does not."""
    child = multiprocessing.get_context("fork").Process(target=lambda: sys.exit(check()))
    child.start()
    child.join(seconds)
    status = child.exitcode
    child.kill()
    return status


def hangs(status: int | None) -> str | None:
    return "It hangs." if status is None else None


def dies(status: int | None) -> str | None:
    return f"It is killed by signal {-status}." if status is not None and status < 0 else None


def fails(status: int | None) -> str | None:
    """A kernel that goes astray may kill the process, raise, or only spoil a value."""
    return None if status == 0 else f"It ends with status {status}."


def repro(case: Case, method: str, check: str, evidence: Json, patches: list[str]) -> str:
    source = defined_by("program", Code(case.source.strip(), _operations.__name__))
    arguments = f"fullgraph=True, dynamic={case.dynamic}, options={case.options!r}"
    compiled = constant("compiled", Code(f"compiled = torch.compile(program, {arguments})", __name__))
    version = torch.__version__
    title = f"{check} in {method}, on PyTorch {version}. It exits 1 while the fault shows, and 0 if not."
    fault = _fault(case, check, evidence, source, compiled)
    return script([title], patching(patches), fault, Code(_ENDING, __name__), defining=[source])


def shows(text: str, path: str) -> bool:
    """Runs a repro.py in this process."""
    with open(path, "w", encoding="utf-8") as file:
        file.write(text)
    try:
        return runpy.run_path(path)["check"]() is not None
    except Exception:
        return False


def _fault(case: Case, check: str, evidence: Json, program: Any, compiled: Any) -> object:
    run: Any = Code("run", __name__)
    inputs: Any = Code("inputs", __name__)
    if check == "peak":
        profiles = [call(_checks.profiled, run, function, inputs) for function in (program, compiled)]
        return call(_checks.high_peak, case.input_bytes(), *profiles)
    if check == "estimate":
        profile = lazily(call(_checks.profiled, run, compiled, inputs))
        return call(_checks.wrong_estimate, call(_checks.with_estimates, profile))
    observations: list[Any] = [call(run, function, Code("*inputs()", __name__)) for function in (program, compiled)]
    if evidence.get("second_call"):
        observations = [call(_checks.twice, lazily(observation)) for observation in observations]
    fault = call(_checks.wrong_sharing if check == "aliasing" else _checks.wrong_value, *observations)
    if check not in ("crash", "timeout"):
        return fault
    exception = evidence.get("exception")
    if exception not in (None, KernelFault.__name__):
        return call(raises, lazily(observations[1]), str(exception))
    status = call(status_of, lazily(fault), STOCK_SLOWDOWN * case.seconds)
    return call(hangs if check == "timeout" else fails if exception else dies, status)
