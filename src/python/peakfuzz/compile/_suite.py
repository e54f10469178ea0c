"""Internal: answers the requests of the `compile` suite. src/suites/compile/target.cc is the other side."""

import contextlib
import dataclasses
import functools
import inspect
import itertools
import logging
import os
import re
import tempfile
import warnings
from collections.abc import Callable
from types import CodeType, FunctionType, ModuleType
from typing import Any, cast

import torch
from torch._inductor import config, graph, ir, memory, output_code, scheduler
from torch._inductor.codegen import memory_planning, wrapper
from torch._inductor.fx_passes import joint_graph, post_grad, pre_grad, reinplace

from peakfuzz._patches import Patches
from peakfuzz._sources import source_of
from peakfuzz._suite import Json, Suite, Unsupported
from peakfuzz.compile import _checks, _compiling, _repro
from peakfuzz.compile._blame import Blame, at_stage, stage_functions
from peakfuzz.compile._case import Case
from peakfuzz.compile._compiling import STOCK_SLOWDOWN, Declined, Reference, Run
from peakfuzz.compile._fresh import Died, FreshProcesses
from peakfuzz.compile._kernels import CannotBuild, CheapKernels, find_compiler
from peakfuzz.compile._stages import Plan, Trace

_LARGEST_EXACT = 2**20
_PLAINEST = """
def program(x):
    return (x + x,)
def inputs():
    return (torch.ones(2, requires_grad=True),)
def run(function, x):
    function(x)[0].sum().backward()
    return {}
"""


def create() -> Suite:
    return CompileSuite()


class CompileSuite:
    def __init__(self) -> None:
        warnings.simplefilter("ignore")
        logging.disable(logging.CRITICAL)
        torch.set_num_threads(1)
        # A cached graph would hide a patch. The compiler is not asked which vector units it knows, which takes seconds.
        torch._functorch.config.enable_autograd_cache = False
        config.compile_threads, config.benchmark_harness, config.cpp.vec_isa_ok = 1, False, True
        self._compiler = find_compiler()
        self._compiler_works = False
        self._kernels: CheapKernels | None = None

    def attach(self, patches: Patches) -> Json:
        self._patches = patches
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["TORCHINDUCTOR_CACHE_DIR"] = scratch
            case = _plainest_case()
            ran = _compiling.run_fast(case, Reference(case), Plan(lowers=False), None).trace.passes
        self._fresh = FreshProcesses()
        functions = dict(ran) | stage_functions()
        named = re.findall(r'GraphTransformObserver\(\s*\w+, "(\w+)"', "".join(map(inspect.getsource, _PASS_MODULES)))
        gaps = []
        if self._compiler is None:
            why = "there is no C++ compiler, so only the FX passes run, and no finding is tried in a stock compile"
            gaps.append({"what": "lowering and all that follows it", "why": why})
        if "## Call CompiledFxGraph" not in inspect.getsource(output_code):
            gaps.append({"what": "estimate", "why": "this PyTorch's profiler does not mark the call of a graph"})
        if not hasattr(torch.Tag, "inplace"):
            gaps.append({"what": "custom operations that return their argument", "why": "this PyTorch allows none"})
        return {
            "methods": list(dict.fromkeys([*functions, *named])),
            "has_compiler": self._compiler is not None,
            "sources": {name: place for name, function in functions.items() if (place := source_of(function))},
            "not_tested": gaps,
            "extensions": [],
        }

    def answer(self, request: Json) -> Json:
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = request["scratch"]
        if self._compiler is not None and self._kernels is None:
            self._kernels = CheapKernels(self._compiler, request["scratch"])
        case = Case.of(request)
        try:
            eager = _reference(case)
            if request["route"] == "script":
                return {"shows": self._script_shows(case, request["failure"], request["scratch"])}
            reply = _described(eager)
            return reply if request["route"] == "eager" else reply | self._compile(case, eager, request)
        except Declined as why:
            cause = why.__cause__
            return {"declined": str(why), "detail": f"{type(cause).__name__}: {cause}"[:500] if cause else ""}
        finally:
            if self._kernels is not None:
                self._kernels.forget()

    def _compile(self, case: Case, eager: Reference, request: Json) -> Json:
        if request["route"] == "stock":
            # What only this route shows may come from Dynamo, and then its stage can still be found.
            traced = dataclasses.replace(case, needs_dynamo=True)
            return self._stock(case, request["scratch"], lambda: self._fast(traced, eager), {"stock_only": True})
        try:
            return self._fast(case, eager)
        except CannotBuild as error:
            print(f"A kernel needs the stock header: {str(error)[:500]}")
            return self._stock(case, request["scratch"], lambda: self._fast(case, eager, lowers=False), {})

    def _fast(self, case: Case, eager: Reference, lowers: bool = True) -> Json:
        plan = Plan(lowers=lowers and self._kernels is not None)
        probe = functools.partial(_compiling.run_fast, case, eager, kernels=self._kernels)
        run = probe(plan)
        if not plan.lowers and run.error is not None and run.trace.graphs and not run.trace.in_pass:
            raise Declined("only generated code can run its graph") from run.error
        blame = Blame(run, plan, probe)
        stages = [
            "aot_autograd",
            *(name for name, _ in run.trace.passes),
            *(stage_functions() if run.trace.code else ()),
        ]
        return {
            "route": "through Dynamo" if case.needs_dynamo else "direct",
            "faults": [{"check": c, "evidence": evidence | blame.of(c)} for c, evidence in run.faults.items()],
            "checks": run.checks,
            "stages": list(dict.fromkeys(stages)),
        }

    def _stock(self, case: Case, scratch: str, fast: Callable[[], Json], marks: Json) -> Json:
        """A fault gets the stage that `fast` gives it, or else is one of the real kernels."""
        run = self._run_stock(case, scratch)
        faults = run.faults
        if "crash" in faults:
            self._require_a_working_compiler(scratch)
        blamed = {check: evidence | at_stage("codegen") for check, evidence in faults.items()}
        with contextlib.suppress(CannotBuild, Declined):
            blamed |= {f["check"]: f["evidence"] for f in fast()["faults"] if f["check"] in faults} if faults else {}
        listed = [{"check": check, "evidence": evidence | marks} for check, evidence in blamed.items()]
        return {"route": "stock", "faults": listed, "checks": run.checks, "stages": list(stage_functions())}

    def _run_stock(self, case: Case, scratch: str) -> Run:
        work = functools.partial(_in_scratch, scratch, _compiling.run_stock, dataclasses.replace(case))
        try:
            return cast(Run, self._fresh.run(work, 2 * STOCK_SLOWDOWN * case.seconds))
        except Died as error:
            return Run({"crash": {"error": str(error)}}, Trace())
        except TimeoutError:
            return Run({"timeout": {"error": "It hangs outside of Python."}}, Trace())

    def _require_a_working_compiler(self, scratch: str) -> None:
        """Cheap kernels need no headers, so they build even where no stock kernel does."""
        if self._compiler_works:
            return
        crash = self._run_stock(_plainest_case(), scratch).faults.get("crash", {})
        if crash.get("exception") in ("CppCompileError", "InvalidCxxCompiler", "ImportError", "OSError"):
            raise Unsupported(f"{self._compiler} cannot build the kernel of a stock compile: {crash['error']}")
        self._compiler_works = True

    def _script_shows(self, case: Case, failure: Json, scratch: str) -> bool:
        # The fresh process has run the patches already.
        text = _repro.repro(case, failure["method"], failure["check"], failure["evidence"], [])
        path = os.path.join(scratch, "repro.py")
        work = functools.partial(_in_scratch, scratch, _repro.shows, text, path)
        try:
            shows = bool(self._fresh.run(work, 2 * STOCK_SLOWDOWN * case.seconds))
        except (Died, TimeoutError):
            shows = False
        if not shows or failure["check"] == "crash":
            self._require_a_working_compiler(scratch)
        return shows

    def repro(self, request: Json) -> str:
        failure = request["failure"]
        case = Case.of(request)
        return _repro.repro(case, failure["method"], failure["check"], failure["evidence"], self._patches.sources)

    def is_stand_in(self, value: object) -> bool:
        return False

    def code_under_test(self) -> list[CodeType]:
        owners = [reinplace, memory, memory_planning, scheduler.Scheduler, scheduler.BaseSchedulerNode]
        owners += [wrapper.AllocateLine, wrapper.FreeIfNotReusedLine, ir.StorageBox, ir.MutationLayoutSHOULDREMOVE]
        functions = [function for owner in owners for function in _functions_of(owner)]
        functions += [
            post_grad.remove_noop_ops,
            post_grad.reorder_for_locality,
            graph.GraphLowering.mark_buffer_mutated,
        ]
        return [function.__code__ for function in map(inspect.unwrap, functions) if isinstance(function, FunctionType)]


_PASS_MODULES = (pre_grad, joint_graph, post_grad)


def _functions_of(owner: Any) -> list[Any]:
    home = owner.__name__ if isinstance(owner, ModuleType) else owner.__module__
    members = (getattr(value, "__func__", value) for value in vars(owner).values())
    return [value for value in members if isinstance(value, FunctionType) and value.__module__ == home]


def _in_scratch(scratch: str, work: Any, *arguments: Any) -> Any:
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = scratch
    torch._dynamo.reset()
    return work(*arguments)


def _plainest_case() -> Case:
    return Case(
        _PLAINEST, {"fx_graph_cache": False}, dynamic=False, needs_dynamo=True, calls=[], is_large=False, seconds=120
    )


def _reference(case: Case) -> Reference:
    """Raises Declined for what the interpreter could not know."""
    try:
        for call in case.calls:
            operation: Any = functools.reduce(getattr, call.split("."), torch.ops)
            aliases = any(part.alias_info for part in (*operation._schema.arguments, *operation._schema.returns))
            if aliases or torch.Tag.nondeterministic_seeded in operation.tags or len(operation._schema.returns) != 1:
                raise TypeError(f"{call} writes, draws, or does not give one new tensor")
            # Others may trust their arguments, and a case may be somebody else's.
            if not {torch.Tag.core, torch.Tag.pointwise} & set(operation.tags):
                raise TypeError(f"{call} is neither a core nor a pointwise operation")
        if case.needs_dynamo:
            torch._dynamo.reset()  # `cond` and `while_loop` use it in eager mode too, and it counts their compiles.
        eager = Reference(case)
    except Exception as error:
        raise Declined("eager mode refuses it") from error
    for tensor in eager.observation.values():
        if tensor.is_floating_point() and not (tensor.abs().max() <= _LARGEST_EXACT and tensor.frac().eq(0).all()):
            raise Declined("a gradient may round")
    return eager


def _described(eager: Reference) -> Json:
    first_call = list(eager.observation.values())[: len(eager.observation) // 2]
    pairs = itertools.combinations(enumerate(first_call), 2)
    sharing = [{"a": i, "b": j} for (i, a), (j, b) in pairs if _checks.share_memory(a, b)]
    return {"eager": list(map(_summary, first_call)), "sharing": sharing}


def _summary(tensor: Any) -> Json:
    checksum = (tensor.detach().flatten().long() * (torch.arange(tensor.numel()) % 1021 + 1)).sum()
    return {"dtype": str(tensor.dtype).removeprefix("torch."), "shape": list(tensor.shape), "checksum": int(checksum)}
