"""Internal: the `compile` suite with one pass of the user's installed. Only what that pass is to blame for counts."""

import dataclasses
import functools
import sys
from collections.abc import Callable, Collection
from types import ModuleType
from typing import Any

from peakfuzz._patches import Patches
from peakfuzz._sources import source_of
from peakfuzz._suite import Json, Unavailable
from peakfuzz.compile import _compiling
from peakfuzz.compile._blame import Blame, at_stage, stage_functions
from peakfuzz.compile._case import Case, setting_names
from peakfuzz.compile._compiling import GENERATED, Run
from peakfuzz.compile._hooks import SCHEDULER_HOOKS
from peakfuzz.compile._kernels import CannotBuild
from peakfuzz.compile._passes import SCHEDULER
from peakfuzz.compile._reference import Reference
from peakfuzz.compile._stages import Idle, Plan, UserPass
from peakfuzz.compile._suite import CompileSuite

# A script that runs in a fork of this process imports the pass from here, since it may be a closure.
_HOME = "pass_under_test"
# No script shows these. They are confirmed by a compile that starts at Dynamo.
_SEEN_FROM_INSIDE = ("stale-metadata", "budget")

Probe = Callable[[Plan], Run]


class UserPassSuite(CompileSuite):
    def __init__(self, user: UserPass, budget: float | None, calls: Collection[str], on_change: Callable[[], None]):
        super().__init__()
        self._user, self._budget, self._on_change = user, budget, on_change
        self.trusted_calls = calls
        # Turning the overlap hook on changes more than the order, so the compile to compare with has it on too.
        self._no_pass = UserPass("no pass", lambda nodes: nodes, user.hook) if user.hook in SCHEDULER_HOOKS else None
        sys.modules[_HOME] = ModuleType(_HOME)
        vars(sys.modules[_HOME])["function"] = user.function

    def attach(self, patches: Patches) -> Json:
        name, hook = self._user.name, self._user.hook
        if hook not in setting_names():
            raise Unavailable(f"this PyTorch has no {hook}")
        if hook in SCHEDULER_HOOKS and self._compiler is None:
            raise Unavailable("a scheduler pass only runs where there is a C++ compiler: set CXX, or install g++")
        hello = super().attach(patches)
        gaps = [gap for gap in hello["not_tested"] if gap["what"].startswith("lowering")]
        sources = {name: place} if (place := source_of(self._user.function)) else {}
        return hello | {"methods": [name], "reordering": [name], "sources": sources, "not_tested": gaps}

    def _compile(self, case: Case, eager: Reference, request: Json) -> Json:
        if self._user.hook == "pre_grad_custom_pass":  # Only Dynamo gives each node its `example_value`.
            case = dataclasses.replace(case, needs_dynamo=True)
        try:
            return self._judged(case, functools.partial(_compiling.run_fast, case, eager, kernels=self._kernels))
        except CannotBuild:
            # It was lowered without an error. The values of an FX pass can be had without kernels.
            probe = functools.partial(_compiling.run_fast, case, eager, kernels=None)
            return self._judged(case, probe, lowers=self._user.hook in SCHEDULER_HOOKS or self._budget is not None)

    def _judged(self, case: Case, compile_with: Probe, lowers: bool = True) -> Json:
        name = self._user.name
        has_blocks = case.needs_dynamo and self._user.hook in SCHEDULER_HOOKS
        plan = Plan(
            lowers=lowers and self._kernels is not None,
            user_pass=self._user,
            # Otherwise the pass is called again, for the backward graph, another rank or another block.
            stops_if_idle=not (case.trains or case.groups or has_blocks),
            checks_metadata=self._user.hook not in SCHEDULER_HOOKS,
            measures=self._budget is not None,
        )
        reply = {"route": "through Dynamo" if case.needs_dynamo else "direct", "stages": [name], "checks": ["crash"]}
        try:
            run = compile_with(plan)
        except Idle:
            return reply
        if run.trace.in_pass and run.trace.passes[-1][0] == name:
            return reply | {"faults": self._listed(run.faults, run)}
        if name not in run.trace.changed:
            return reply
        self._on_change()
        plan, probe = dataclasses.replace(plan, stops_if_idle=False), functools.cache(compile_with)
        faults = run.faults | ({"stale-metadata": run.trace.stale} if run.trace.stale else {})
        faults = {check: evidence for check, evidence in faults.items() if self._is_its_fault(check, run, plan, probe)}
        checks = [*run.checks, *["stale-metadata"] * plan.checks_metadata]
        if run.peak is not None:
            checks.append("budget")
            faults |= self._over_budget(run, plan, probe)
        return reply | {"faults": self._listed(faults, run), "checks": checks, "changed": [name]}

    def _listed(self, faults: dict[str, Json], run: Run) -> list[Json]:
        changes = [change for change in run.trace.changes if change.name == self._user.name]
        before, after = ("\n".join(getattr(change, side) for change in changes) for side in ("before", "after"))
        blame = at_stage(self._user.name, before, after) | (source_of(self._user.function) or {})
        return [{"check": check, "evidence": evidence | blame} for check, evidence in faults.items()]

    def _is_its_fault(self, check: str, run: Run, plan: Plan, probe: Probe) -> bool:
        """It must go away without the pass. Even then, the pass may only have led a later stage to its own fault."""
        if run.faults.get(check, {}).get("ranks_agree"):
            return False  # It may be there to reorder collectives.
        without = probe(dataclasses.replace(plan, user_pass=self._no_pass))
        if check in without.faults or without.error is not None or (check == "stale-metadata" and without.trace.stale):
            return False
        if run.trace.takes_a_liberty or check == "stale-metadata":
            return True
        if self._user.hook in SCHEDULER_HOOKS:
            # PyTorch's own passes can reorder the collectives of one rank alone.
            alone = dataclasses.replace(plan, off=("reorder_for_peak_memory", *SCHEDULER))
            return check == "rank-divergence" and check in probe(alone).faults
        if run.error is not None and run.faults[check].get("frame") != GENERATED:
            stage = Blame(run, plan, probe).of_exception()["stage"]
            if stage not in list(stage_functions())[2:]:  # Nothing up to lowering could take what the pass left.
                return True
        numbers = [change.number for change in run.trace.changes if change.name == self._user.name]

        def is_wrong_after(passes: int) -> bool:
            return bool(probe(Plan(lowers=False, passes=passes, user_pass=self._user)).faults.keys() & {check, "crash"})

        return any(is_wrong_after(number + 1) and not is_wrong_after(number) for number in numbers)

    def _over_budget(self, run: Run, plan: Plan, probe: Probe) -> dict[str, Json]:
        """Reuse of buffers can raise the peak of a better order, so the peak must also be too high without it."""
        evidence: Json = {}
        for tried in (plan, dataclasses.replace(plan, off=("inplace_buffers", "memory_plan_reuse"))):
            high, low = (
                (run if tried is plan else probe(tried)).peak,
                probe(dataclasses.replace(tried, user_pass=self._no_pass)).peak,
            )
            if high is None or low is None or high <= (allowed := int(low * (1 + (self._budget or 0)))):
                return {}
            evidence = evidence or {"measured": high, "without": low, "allowed": allowed}
        return {"budget": evidence}

    def _script_shows(self, case: Case, failure: Json, scratch: str) -> bool:
        if failure["check"] not in _SEEN_FROM_INSIDE:
            # A worker that died or hung could not try the case without the pass.
            may_be_stock = failure["check"] in ("crash", "timeout")
            return super()._script_shows(case, failure, scratch) and not (
                may_be_stock and self._shows_with({}, case, failure, scratch)
            )
        reply = self._compile(dataclasses.replace(case, needs_dynamo=True), Reference(case), {})
        return any(fault["check"] == failure["check"] for fault in reply.get("faults", []))

    def repro(self, request: Json) -> str:
        """Empty if no script can import the pass, or show the fault."""
        function = self._user.function
        module = sys.modules.get(getattr(function, "__module__", ""))
        is_named = getattr(module, getattr(function, "__name__", ""), None) is function
        can_import = is_named and function.__module__ != "__main__"
        return super().repro(request) if can_import and request["check"] not in _SEEN_FROM_INSIDE else ""

    def _user_options(self, is_kept: bool) -> Json:
        def function() -> None:
            """A script imports it by its name."""

        function.__module__ = _HOME
        quoted: Any = self._user.function if is_kept else function
        return self._user.options(quoted)
