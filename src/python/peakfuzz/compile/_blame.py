"""Internal: names the stage of a compile at which a case's meaning first changes.

Each probe compiles the case again with less of the compiler, and applies the same check. First the FX graph is
interpreted in place of lowering it. If it is wrong already, passes are taken off its end until it is right.
Otherwise it is lowered with the later stages off, and those are switched on one by one.
"""

import functools
import re
import traceback
from collections.abc import Callable
from typing import Any

from torch._functorch import aot_autograd
from torch._inductor import memory
from torch._inductor.codegen import wrapper
from torch._inductor.graph import GraphLowering
from torch._inductor.scheduler import BaseSchedulerNode, Scheduler

from peakfuzz._sources import source_of
from peakfuzz._suite import Json
from peakfuzz.compile._compiling import GENERATED, Declined, Run, innermost
from peakfuzz.compile._passes import OPTIONAL, OVERLAP_LIST, SCHEDULER, reordering_passes
from peakfuzz.compile._stages import SWITCHES, Plan, graph_text

_OUTSIDE = ("torch.fx.", "torch._functorch.", "torch._dynamo.")
_BOILERPLATE = re.compile(
    r"^class Runner:[\s\S]*?(?=^ *def call)"
    r"|^ *(#|empty_strided_p2p|.*integer_div_error|(del )?async_compile|.*\brunner\b).*\n|^\s*\n",
    re.MULTILINE,
)


def stage_functions() -> Json:
    """The stages that are no FX pass, in their order."""
    return {
        "aot_autograd": aot_autograd.aot_module_simplified,
        "lowering": GraphLowering.run_node,
        "compute_dependencies": Scheduler.compute_dependencies,
        "fusion": Scheduler.fuse_nodes,
        "reorder_for_peak_memory": memory.reorder_for_peak_memory,
        "inplace_buffers": BaseSchedulerNode.decide_inplace_update,
        "memory_plan_reuse": wrapper.PythonWrapperCodegen.memory_plan_reuse,
        "codegen": Scheduler.codegen,
    }


def at_stage(stage: str, before: str = "", after: str = "", function: Any = None) -> Json:
    function = reordering_passes().get(stage) or function or stage_functions().get(stage)
    return {"stage": stage, "before": before, "after": after, **((function and source_of(function)) or {})}


class Blame:
    def __init__(self, whole: Run, plan: Plan, run: Callable[[Plan], Run]) -> None:
        """`whole` is the run that failed, and `plan` its plan."""
        self._whole, self._lowers = whole, plan.lowers
        self._run = functools.cache(lambda probe: whole if probe == plan else run(probe))

    def of(self, check: str) -> Json:
        if check == "estimate":
            return at_stage("reorder_for_peak_memory", _graphs(self._whole), _code(self._whole))
        if check == "crash" and (optional := self._optional_pass_behind_a_crash()):
            return optional
        if check == "timeout" or (check == "crash" and self._whole.faults[check]["frame"] != GENERATED):
            return self.of_exception()
        return (check not in ("crash", "peak") and self._in_fx_passes(check)) or self._after_lowering(check)

    def _optional_pass_behind_a_crash(self) -> Json | None:
        """A later stage that chokes on what such a pass left is not at fault."""
        trace = self._whole.trace
        if trace.in_pass and trace.passes[-1][0] in OPTIONAL:
            return None
        for name in reversed([name for name in trace.changed if name in OPTIONAL]):
            if self._is_wrong(Plan(lowers=self._lowers, off=(name,)), "crash") is False:
                return at_stage(name, "", _graphs(self._whole))
        return None

    def of_exception(self) -> Json:
        trace = self._whole.trace
        if trace.in_pass:
            return at_stage(trace.passes[-1][0], function=trace.passes[-1][1])
        assert self._whole.error is not None
        # A traceback begins where the exception was caught and wrapped, which may be inside the stage.
        caught = innermost(self._whole.error).__traceback__
        callers = traceback.walk_stack(caught.tb_frame) if caught else ()
        frames = (frame for frame, _ in (*callers, *traceback.walk_tb(caught)))
        # The interpreters of FX have methods of the same names as lowering's.
        running = {f.f_code.co_name for f in frames if not str(f.f_globals.get("__name__")).startswith(_OUTSIDE)}
        stages = [stage for stage, function in stage_functions().items() if function.__name__ in running]
        specific = [stage for stage in stages if stage not in ("aot_autograd", "codegen")]
        # Code generation builds the scheduler first. A hang in generated code has no stage among its frames.
        is_late = "codegen" in running or (trace.code and "timeout" in self._whole.faults)
        general = "compute_dependencies" if "_update_scheduler" in running else "codegen" if is_late else "aot_autograd"
        return at_stage(specific[-1] if specific else general, _graphs(self._whole))

    def _is_wrong(self, plan: Plan, check: str) -> bool | None:
        """None if the probe could not run."""
        try:
            run = self._run(plan)
        except Declined:
            return None
        if check in run.faults or run.error is None:
            return check in run.faults
        # Eager mode refuses to write over what it reads. Such a graph has lost its meaning, whatever comes of it later.
        return True if not plan.lowers and "refer to a single memory location" in str(run.error) else None

    def _in_fx_passes(self, check: str) -> Json | None:
        is_wrong = self._is_wrong(Plan(lowers=False), check)
        if is_wrong is False:
            return None
        try:
            last = self._run(Plan(lowers=False))
        except Declined:
            return None
        for change in reversed(last.trace.changes):
            was_wrong = self._is_wrong(Plan(lowers=False, passes=change.number), check)
            if was_wrong is False:
                return at_stage(change.name, change.before, change.after, change.function) if is_wrong else None
            is_wrong = is_wrong or was_wrong
        first = last.trace.changes[0].before if last.trace.changes else _graphs(last)
        return at_stage("aot_autograd", "", first) if is_wrong else None

    def _after_lowering(self, check: str) -> Json:
        overlaps = [name for name in self._whole.trace.changed if name in (OVERLAP_LIST, *SCHEDULER)]
        switches, before = [*list(SWITCHES)[:3], *overlaps, *list(SWITCHES)[3:]], _graphs(self._whole)
        for count, stage in enumerate(["lowering", *switches]):
            # An overlap pass that had nothing to do may have some once an earlier stage is off.
            idle = [name for name in SCHEDULER if name not in overlaps] if count < len(switches) else []
            plan = Plan(off=(*switches[count:], *idle))
            is_wrong = self._is_wrong(plan, check)
            if is_wrong:
                return at_stage(self._culprit(stage, plan, check), before, _code(self._run(plan)))
            before = before if is_wrong is None else _code(self._run(plan))
        return at_stage("codegen")

    def _culprit(self, stage: str, plan: Plan, check: str) -> str:
        """A stage that only chose an order which the edges allow, or dropped a node that none leads to, is innocent."""
        run = self._run(plan)
        # A name that is used before it is bound, in the program's own order, lacks an edge to what binds it.
        if stage == "dead_node_elimination" or (stage == "lowering" and isinstance(run.error, NameError)):
            return "compute_dependencies"
        trace = run.trace
        reorders = stage in ("fusion", "reorder_for_peak_memory", *SCHEDULER)
        if check in ("peak", "rank-divergence") or not reorders or trace.breaks_a_fused_edge:
            return stage
        if trace.breaks_an_edge:
            return "fusion"
        unfused = Plan(off=(*tuple(SWITCHES)[2:], OVERLAP_LIST, *SCHEDULER), orders=tuple(trace.orders))
        return "compute_dependencies" if self._is_wrong(unfused, check) else stage


def _graphs(run: Run) -> str:
    return "\n".join(graph_text(module.graph) for module in run.trace.graphs)


def _code(run: Run) -> str:
    """Without its imports, comments, and the lines that every graph has."""
    kept = (code.partition("async_compile = AsyncCompile()")[2] or code for code in run.trace.code)
    return _BOILERPLATE.sub("", "".join(kept))
