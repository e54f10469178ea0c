"""Internal: the operations of an ordinary program, and the checks on its real compile. confirm.py quotes these.

Each `check_*` takes what `make_program()` returns: the function, and one that makes its arguments.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypedDict
from unittest import mock

import torch
from torch._inductor import scheduler
from torch.testing._internal.distributed.fake_pg import FakeStore  # noqa: F401 (Programs use it.)

from peakfuzz._scripts import Shown
from peakfuzz._suite import Json
from peakfuzz.compile._ranks import on_two_ranks, raced
from peakfuzz.confirm._compiling import CrashEvidence, compiled, is_same_crash, measured_peak
from peakfuzz.program._watching import estimated_peak

LIBRARY = torch.library.Library("confirm", "FRAGMENT")
NOISE = 512  # The helper tensors take fewer bytes than this.


class EstimateEvidence(TypedDict):
    estimated: int
    held: int


def digest(number: int, tensors: Sequence[Any]) -> int:
    """A small whole number that depends on each tensor's first element."""
    firsts = [int(torch.real(tensor.flatten()[0].to(torch.complex64))) for tensor in tensors]
    return (number + 1 + sum((2 * i + 3) * first for i, first in enumerate(firsts))) % 251


def operation(number: int, writes: int, reads: int, results: Any, unwritten: Any = (), out: bool = False) -> Any:
    """A custom operation that fills what it writes and what it returns with a digest of its arguments."""
    name = f"op{number}"
    arguments = [f"Tensor({chr(97 + i % 26) * (1 + i // 26)}!) w{i}" for i in range(writes)]
    arguments += [f"Tensor r{i}" for i in range(reads)]

    def fake(*_: Any) -> Any:
        made = [torch.empty(shape, dtype=dtype) for shape, dtype in results]
        return None if not made else made[0] if len(made) == 1 else tuple(made)

    def real(*tensors: Any, **given: Any) -> Any:
        value = digest(number, [tensor for i, tensor in enumerate(tensors) if i not in unwritten])
        made: Any = given.get("out") if given else fake()
        for tensor in (*tensors[:writes], *(made if isinstance(made, tuple) else [made] * len(results))):
            tensor.fill_(value)
        return made

    LIBRARY.define(f"{name}({', '.join(arguments)}) -> ({', '.join(['Tensor'] * len(results))})")
    LIBRARY.impl(name, real, "CompositeExplicitAutograd")
    torch.library.register_fake(f"confirm::{name}", fake, lib=LIBRARY)
    if out:  # With this overload, the compiled code allocates the result.
        schema = ", ".join([*arguments, "*", "Tensor(z!) out"])
        LIBRARY.define(f"{name}.out({schema}) -> Tensor(z!)", tags=[torch.Tag.out])
        LIBRARY.impl(f"{name}.out", real, "CompositeExplicitAutograd")
    return getattr(torch.ops.confirm, name).default


def in_this_process(function: Any, options: Json, compare: Callable[[Any], str | None]) -> Any:
    return compiled(compare, function, options)


def on_real_ranks(function: Any, options: Json, compare: Callable[[Any], str | None]) -> Any:
    return on_two_ranks(lambda: compiled(lambda run: raced(lambda: compare(run)), function, options), 1, 120)


def check_values(program: Any, undefined_outputs: list[int], without_the_pass: Json, where: Any) -> Shown:
    """`where` is one of the two functions above."""
    function, arguments = program

    def values(run: Any) -> list[int]:
        inputs = arguments()
        outputs = [output for i, output in enumerate(run(*inputs)) if i not in undefined_outputs]
        return [digest(-1, [tensor]) for tensor in outputs + inputs]

    def compare(run: Any) -> str | None:
        eager, got = values(function), values(run)
        fault = f"Digests of the outputs and inputs are {eager} in eager PyTorch, but {got} when compiled."
        return fault if got != eager else None

    fault = where(function, {}, compare)
    if not fault:
        return False, "The compiled program gives the same values as eager PyTorch.", {}
    if without_the_pass and where(function, without_the_pass, compare):
        return False, "The values are wrong without that pass too, so this program shows another fault.", {}
    return True, fault, {}


def check_raises(program: Any, evidence: CrashEvidence) -> Shown:
    function, arguments = program
    function(*arguments())
    try:
        compiled(lambda run: run(*arguments()), function, {})
    except Exception as error:
        if not is_same_crash(error, evidence):
            raise
        raised = f"{evidence['exception']}: {str(error)[:200]}"
        return True, f"Eager PyTorch runs the program, but compiled it raises {raised}", {}
    return False, "The program compiles and runs.", {}


def peak(program: Any, reuse: bool) -> int:
    function, inputs = program[0], program[1]()
    options = {} if reuse else {"allow_buffer_reuse": False}
    return int(compiled(lambda run: measured_peak(lambda: run(*inputs)), function, options))


def check_reuse(program: Any) -> Shown:
    plain, reusing = peak(program, reuse=False), peak(program, reuse=True)
    return reusing > plain + NOISE, f"The measured peak is {reusing} B with buffer reuse, and {plain} B without.", {}


def check_estimate(program: Any, evidence: EstimateEvidence) -> Shown:
    estimates, codegen = [], scheduler.Scheduler.codegen

    def estimating(self: Any) -> Any:
        result = codegen(self)
        estimates.append(estimated_peak(self))
        return result

    with mock.patch.object(scheduler.Scheduler, "codegen", estimating):
        held = peak(program, reuse=False)
    error = estimates[-1] - held if evidence["estimated"] > evidence["held"] else held - estimates[-1]
    return error > NOISE, f"Inductor estimates a peak of {estimates[-1]} B, and {held} B are measured.", {}
