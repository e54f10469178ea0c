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
from collections.abc import Callable, Collection
from types import CodeType, FunctionType, ModuleType
from typing import Any, cast

import torch
from torch._inductor import config, graph, ir, memory, output_code, scheduler
from torch._inductor.codegen import memory_planning, wrapper
from torch._inductor.fx_passes import joint_graph, post_grad, pre_grad, reinplace

from peakfuzz._fixing import catalogue
from peakfuzz._patches import Patches
from peakfuzz._sources import source_of
from peakfuzz._suite import Json, Suite, Unsupported
from peakfuzz.compile import _checks, _compiling, _repro
from peakfuzz.compile._blame import Blame, at_stage, stage_functions
from peakfuzz.compile._case import Case, setting_names
from peakfuzz.compile._compiling import STOCK_SLOWDOWN, WAITING, Declined, Run
from peakfuzz.compile._fresh import Died, FreshProcesses
from peakfuzz.compile._kernels import CannotBuild, CheapKernels, find_compiler
from peakfuzz.compile._options import assume_a_gpu
from peakfuzz.compile._passes import NEED_A_GPU, OPTIONAL, reordering_passes
from peakfuzz.compile._reference import Reference
from peakfuzz.compile._stages import Plan, Trace

_OF_THE_TOOLS = ("CppCompileError", "InvalidCxxCompiler", "ImportError", "OSError", "FileNotFoundError")
_LARGEST_EXACT = 2**20
_ALL_REDUCE = "_c10d_functional::all_reduce"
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
    trusted_calls: Collection[str] = ()

    def __init__(self) -> None:
        warnings.simplefilter("ignore")
        logging.disable(logging.CRITICAL)
        torch.set_num_threads(1)
        # With a GPU in sight, autograd starts threads for it, and then refuses to run in a fork.
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
        assume_a_gpu()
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
        functions = dict(ran) | stage_functions() | reordering_passes()
        named = re.findall(r'GraphTransformObserver\(\s*\w+, "(\w+)"', "".join(map(inspect.getsource, _PASS_MODULES)))
        gaps = [{"what": name, "why": why} for name, why in NEED_A_GPU.items() if name in setting_names()]
        if self._compiler is None:
            why = (
                "there is no C++ compiler at $CXX or g++, so only the FX passes run, "
                "and no finding is tried in a stock compile"
            )
            gaps.append({"what": "lowering and all that follows it", "why": why})
        if "## Call CompiledFxGraph" not in inspect.getsource(output_code):
            gaps.append({"what": "estimate", "why": "this PyTorch's profiler does not mark the call of a graph"})
        if not hasattr(torch.Tag, "inplace"):
            gaps.append({"what": "custom operations that return their argument", "why": "this PyTorch allows none"})
        return {
            "methods": [name for name in dict.fromkeys([*functions, *named]) if name not in _LISTED_AS_GAPS],
            "reordering": list(reordering_passes()),
            "options": sorted(setting_names()),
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
            eager = _reference(case, self.trusted_calls)
            if request["route"] == "script":
                return {"shows": self._script_shows(case, request["failure"], request["scratch"])}
            reply = _described(case, eager)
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
            return self._fast(case, eager, blames=request["blames"])
        except CannotBuild as error:
            print(f"A kernel needs the stock header: {str(error)[:500]}")
            return self._stock(case, request["scratch"], lambda: self._fast(case, eager, lowers=False), {})

    def _fast(self, case: Case, eager: Reference, lowers: bool = True, blames: bool = True) -> Json:
        plan = Plan(lowers=lowers and self._kernels is not None)
        probe = functools.partial(_compiling.run_fast, case, eager, kernels=self._kernels)
        run = probe(plan)
        if not plan.lowers and run.error is not None and run.trace.graphs and not run.trace.in_pass:
            raise Declined("only generated code can run its graph") from run.error
        blame = Blame(run, plan, probe).of if blames else lambda _check: at_stage("")
        stages = [
            "aot_autograd",
            *(name for name, _ in run.trace.passes),
            *(stage_functions() if run.trace.code else ()),
        ]
        return {
            "route": "through Dynamo" if case.needs_dynamo else "direct",
            "faults": [{"check": c, "evidence": evidence | blame(c)} for c, evidence in run.faults.items()],
            "checks": run.checks,
            "stages": list(dict.fromkeys(stages)),
            "changed": list(run.trace.changed),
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
        work = functools.partial(
            _in_scratch, scratch, catalogue.in_force(), _compiling.run_stock, dataclasses.replace(case)
        )
        try:
            return cast(Run, self._fresh.run(work, 2 * WAITING * STOCK_SLOWDOWN * case.seconds))
        except Died as error:
            return Run({"crash": {"error": str(error)}}, Trace())
        except TimeoutError:
            return Run({"timeout": {"error": "It hangs outside of Python."}}, Trace())

    def _require_a_working_compiler(self, scratch: str) -> None:
        """Cheap kernels need no headers, so they build even where no stock kernel does."""
        if self._compiler_works:
            return
        crash = self._run_stock(_plainest_case(), scratch).faults.get("crash", {})
        if crash.get("exception") in _OF_THE_TOOLS:
            raise Unsupported(f"{self._compiler} cannot build the kernel of a stock compile: {crash['error']}")
        self._compiler_works = True

    def _script_shows(self, case: Case, failure: Json, scratch: str) -> bool:
        return self._shows_with(self._user_options(is_kept=False), case, failure, scratch)

    def _shows_with(self, user_options: Json, case: Case, failure: Json, scratch: str) -> bool:
        # The fresh process has run the patches already.
        text = _repro.repro(case, failure, [], user_options)
        work = functools.partial(
            _in_scratch, scratch, catalogue.in_force(), _repro.shows, text, os.path.join(scratch, "repro.py")
        )
        try:
            shows = bool(self._fresh.run(work, 2 * WAITING * STOCK_SLOWDOWN * case.seconds))
        except (Died, TimeoutError):
            shows = False
        if not shows or failure["check"] == "crash":
            self._require_a_working_compiler(scratch)
        return shows

    def repro(self, request: Json) -> str:
        return _repro.repro(
            Case.of(request), request["failure"], self._patches.sources, self._user_options(is_kept=True)
        )

    def _user_options(self, is_kept: bool) -> Json:
        """The options with which a script installs the pass under test."""
        return {}

    def is_stand_in(self, value: object) -> bool:
        return False

    def forget_code(self) -> None:
        pass

    def code_under_test(self) -> list[CodeType]:
        owners = [reinplace, memory, memory_planning, scheduler.Scheduler, scheduler.BaseSchedulerNode]
        owners += [wrapper.AllocateLine, wrapper.FreeIfNotReusedLine, ir.StorageBox, ir.MutationLayoutSHOULDREMOVE]
        owners += dict.fromkeys(inspect.getmodule(f) for name, f in reordering_passes().items() if name in OPTIONAL)
        functions = [function for owner in owners for function in _functions_of(owner)]
        functions += [
            post_grad.remove_noop_ops,
            post_grad.reorder_for_locality,
            graph.GraphLowering.mark_buffer_mutated,
        ]
        return [function.__code__ for function in map(inspect.unwrap, functions) if isinstance(function, FunctionType)]


_LISTED_AS_GAPS = ("replace_collectives_with_low_contention",)
_PASS_MODULES = (pre_grad, joint_graph, post_grad)


def _functions_of(owner: Any) -> list[Any]:
    home = owner.__name__ if isinstance(owner, ModuleType) else owner.__module__
    members = (getattr(value, "__func__", value) for value in vars(owner).values())
    return [value for value in members if isinstance(value, FunctionType) and value.__module__ == home]


def _in_scratch(scratch: str, fixes: list[str], work: Any, *arguments: Any) -> Any:
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = scratch
    catalogue.use(fixes)
    torch._dynamo.reset()
    return work(*arguments)


def _plainest_case() -> Case:
    return Case(_PLAINEST, {"fx_graph_cache": False}, seconds=120, trains=True)


def _reference(case: Case, trusted: Collection[str]) -> Reference:
    """Raises Declined for what the interpreter could not know. The `trusted` calls are the user's own."""
    if case.groups and case.trains and not torch._C._dispatch_has_kernel_for_dispatch_key(_ALL_REDUCE, "Autograd"):
        raise Declined("in this release, collectives have no gradients")
    try:
        for call in set(case.calls).difference(trusted):
            operation: Any = functools.reduce(getattr, call.split("."), torch.ops)
            aliases = any(part.alias_info for part in (*operation._schema.arguments, *operation._schema.returns))
            if aliases or torch.Tag.nondeterministic_seeded in operation.tags or len(operation._schema.returns) != 1:
                raise TypeError(f"{call} writes, draws, or does not give one new tensor")
            # Others may trust their arguments, and a case may be somebody else's.
            if not {torch.Tag.core, torch.Tag.pointwise} & set(operation.tags):
                raise TypeError(f"{call} is neither a core nor a pointwise operation")
            if not call.startswith("aten.") or re.search(r"empty|(pool.*|embedding.*)_backward", call):
                raise TypeError(f"{call} is not aten's, leaves memory unset, or trusts its indices")
        if case.needs_dynamo:
            torch._dynamo.reset()  # `cond` and `while_loop` use it in eager mode too, and it counts their compiles.
        eager = Reference(case)
    except Exception as error:
        raise Declined("eager mode refuses it") from error
    for name, tensor in itertools.chain.from_iterable(map(dict.items, eager.observations)):
        is_exact = tensor.is_floating_point() and name not in eager.tolerances
        if is_exact and not (tensor.abs().max() <= _LARGEST_EXACT and tensor.frac().eq(0).all()):
            raise Declined("a gradient may round")
    return eager


def _described(case: Case, eager: Reference) -> Json:
    first_calls = [list(seen.items())[: len(seen) // 2] for seen in eager.observations]
    pairs = itertools.combinations(enumerate(tensor for _, tensor in first_calls[0]), 2)
    sharing = [{"a": i, "b": j} for (i, a), (j, b) in pairs if _checks.share_memory(a, b)]
    summaries = [[_summary(tensor, name not in case.inexact) for name, tensor in seen] for seen in first_calls]
    return {"eager": summaries, "sharing": sharing}


def _summary(tensor: Any, is_exact: bool) -> Json:
    checksum = (tensor.detach().flatten().long() * (torch.arange(tensor.numel()) % 1021 + 1)).sum() if is_exact else 0
    return {"dtype": str(tensor.dtype).removeprefix("torch."), "shape": list(tensor.shape), "checksum": int(checksum)}
