"""Internal: answers the requests of the `schedule` suite."""

import contextlib
from types import CodeType

from torch._inductor import comms, memory, scheduler

from peakfuzz import _hooks
from peakfuzz._patches import Patches
from peakfuzz._sources import source_of
from peakfuzz._suite import Json, Suite, Unsupported
from peakfuzz.schedule import _debug_check, _probes, _repro
from peakfuzz.schedule._case import Case, is_stand_in, release_memory
from peakfuzz.schedule._edges import guards_are_fake, sample_edges
from peakfuzz.schedule._effects import has_effects, with_inductors_edges
from peakfuzz.schedule._estimates import ESTIMATORS, VALIDATORS, estimate
from peakfuzz.schedule._methods import BEST_OF, METHODS, OWN_STAGING, rebind_sorts
from peakfuzz.schedule._moves import LINKS, PREVIEW, TRACKING, Observer, Recording
from peakfuzz.schedule._runs import PassRun, count_steps
from peakfuzz.schedule._settings import Settings

_REQUIRED = ["estimate_peak_memory_allocfree", "compute_size_for_scheduler_buffer", "reorder_for_peak_memory"]
_ESTIMATOR_ROOTS = [*ESTIMATORS, *VALIDATORS, "live_memory_before_steps_from_buf_info_list"]

_LARGE_GRAPH = 200  # Nodes.


def create() -> Suite:
    return ScheduleSuite()


class ScheduleSuite:
    @staticmethod
    def is_stand_in(value: object) -> bool:
        return is_stand_in(value) or type(value) is scheduler.SchedulerNode  # Those of combo_kernels have no loops.

    def __init__(self) -> None:
        for name in _REQUIRED:
            if not hasattr(memory, name):
                raise Unsupported(f"torch._inductor.memory has no {name}")
        self._observer = Observer()
        self._graph: Json | None = None
        self._cases: dict[bool, Case] = {}  # The key says whether effects have only Inductor's own edges.
        self._has_effects = False
        self._case_settings: Json = {}
        self._code = _code_of_passes()
        self._iterative = {name: _probes.reachable(comms, [name]) for name, m in METHODS.items() if m.iterative}
        # This probe runs before the patches, so that a patch which hangs or dies does so on a case and is a finding.
        self._observer.attach()
        self._unobserved = {name: why for name in self._iterative if (why := self._why_unobserved(name))}
        self._observer.detach()
        self._why_own_edges = _why_inductor_cannot_draw()

    def attach(self, patches: Patches) -> Json:
        self._patches = patches
        self._settings = Settings()
        self._code += _code_of_passes()
        rebind_sorts()
        self._observer.attach()
        for name, functions in self._iterative.items():
            drivers = [function for function, code in functions.items() if TRACKING in code.co_names]
            if {f"comms.{function}" for function in (name, *drivers)} & set(patches.replaced):
                why = "the patch replaced the pass, so only moves made through PyTorch's own bookkeeping are seen"
                self._unobserved.setdefault(name, why)

        lacking = [name for name in (*ESTIMATORS, *VALIDATORS) if not hasattr(memory, name)]
        lacking += [name for name in METHODS if not _has(name)]
        self._own = {name: own for name, own in OWN_STAGING.items() if own.exists()}
        lacking += [name for name in OWN_STAGING if name not in self._own]
        not_tested = [{"what": name, "why": "this PyTorch does not have it"} for name in lacking]
        not_tested += [{"what": f"drift and prediction of {m}", "why": why} for m, why in self._unobserved.items()]
        sample_edges.cache_clear()
        fake_guards = True
        if self._why_own_edges:
            not_tested.append({"what": "the edges that compute_dependencies draws", "why": self._why_own_edges})
        else:
            with contextlib.suppress(Exception):  # A patch broke it, and the cases will report that.
                fake_guards = guards_are_fake()
        return {
            "extensions": ["same_graph", "estimate", "explain", "count"],
            "methods": [_describe(name, fake_guards) for name in METHODS if _has(name)]
            + [{"name": name, "budget": own.budget, "sampled": True, **own.traits} for name, own in self._own.items()],
            "settings": self._settings.defaults | {own.budget: own.default_budget for own in self._own.values()},
            "fixed_settings": self._settings.fixed,
            "not_tested": not_tested,
            "sources": {name: source_of(getattr(m.module, m.function, None)) for name, m in METHODS.items()}
            | {"estimate": source_of(memory.estimate_peak_memory)},
        }

    def forget_code(self) -> None:
        self._cases = {}
        sample_edges.cache_clear()
        self._observer.detach()
        self._observer.attach()

    def code_under_test(self) -> list[CodeType]:
        return self._code

    def answer(self, request: Json) -> Json:
        if "graph" in request:
            was_large = self._graph is not None and len(self._graph["nodes"]) >= _LARGE_GRAPH
            self._graph, self._cases, self._case_settings = request["graph"], {}, {}
            if was_large:
                release_memory()
            self._has_effects = has_effects(request["graph"])
        if "settings" in request:
            self._case_settings = request["settings"] or {}
        method = str(request.get("method"))
        if self._graph is None:
            raise Unsupported("the first request needs a graph")
        if method != "estimate" and method not in self._own and not (method in METHODS and _has(method)):
            raise Unsupported(f"this PyTorch has no method {method!r}")
        _hooks.rearm()
        self._settings.apply(self._case_settings)
        counted: PassRun = {}
        if own := self._own.get(method):
            run = own.prepare(self._graph, self._case_settings.get(own.budget, own.default_budget))
            reply = count_steps(counted, run) if request.get("count") else run()
            return dict(reply, steps=counted.get("steps"))
        own_edges = self._has_effects and method in METHODS and METHODS[method].on_by_default
        if own_edges not in self._cases:
            graph = self._with_effect_edges(self._graph) if own_edges else self._graph
            self._cases[own_edges] = Case(graph, inductor_draws=not self._why_own_edges)
        case = self._cases[own_edges]

        if method == "estimate":
            with case as staged:
                return estimate(staged, request.get("order"), request.get("windows", []))
        if request.get("count"):
            with case as staged:
                result = count_steps(counted, lambda: METHODS[method].call(staged, method))
            return {"order": case.order(result), "steps": counted["steps"]}
        if not METHODS[method].iterative:
            with case as staged:
                order = case.order(METHODS[method].call(staged, method))
            if method == BEST_OF:
                case.restore()  # It replaces the planning info with equal copies, which are slow to compare.
            return {"order": order}
        return self._answer_with_moves(case, method) | (
            _debug_check.explain(case, method) if request.get("explain") else {}
        )

    def repro(self, request: Json) -> str:
        self._settings.apply(request.get("settings") or {})
        first = METHODS.get(request["method"].split("+")[0])
        if first and first.on_by_default and has_effects(request["graph"]):
            evidence = request.get("evidence") or {}
            graphs = [self._with_effect_edges(graph) for graph in evidence.get("graphs", [])]
            request = request | {"graph": self._with_effect_edges(request["graph"])}
            request["evidence"] = evidence | {"graphs": graphs}
        return _repro.script(request, self._patches.sources, inductor_draws=not self._why_own_edges)

    def _with_effect_edges(self, graph: Json) -> Json:
        return with_inductors_edges(graph, analyse=not self._why_own_edges)

    def _answer_with_moves(self, case: Case, method: str) -> Json:
        order, recording = self._record(case, method)
        unseen = order != case.order(recording.order) or (recording.moves and not recording.previews)
        # A result that is no permutation is a finding in any case.
        if unseen and method not in self._unobserved and sorted(order) == sorted(case.names):
            raise Unsupported(f"{method} changed the order by moves that peakfuzz could not observe")
        if recording.start is None:
            return {"order": order}
        return {"order": order, "start": recording.start, "moves": recording.moves}

    def _record(self, case: Case, method: str) -> tuple[list[str], Recording]:
        recording = self._observer.recording = Recording(case.name_of)
        try:
            with case as staged:
                order = case.order(METHODS[method].call(staged, method))
        finally:
            self._observer.recording = None
        recording.settle()
        return order, recording

    def _why_unobserved(self, method: str) -> str | None:
        if not _has(method):
            return None
        case = Case(_probes.MOVABLE)
        try:
            order, recording = self._record(case, method)
        except Exception:
            return None  # The cases will report it.
        if order != case.names and (order != case.order(recording.order) or not recording.previews):
            return f"its moves do not go through comms.{LINKS}, {TRACKING} and {PREVIEW}*"
        return None


def _why_inductor_cannot_draw() -> str | None:
    try:
        sample_edges()
    except Exception as error:
        return f"it failed on stand-ins ({error!r}), so the passes get plain fake dependencies"
    return None


def _has(method: str) -> bool:
    return hasattr(METHODS[method].module, METHODS[method].function)


def _describe(name: str, fake_guards: bool) -> Json:
    method = METHODS[name]
    description: Json = {"name": name, "invariant": ["repeat", "rename", "scale"]}
    if method.budget is not None:
        description["budget"] = method.budget
    if method.on_by_default:
        description["own_effect_edges"] = True
    if method.skips_fake_dependencies and not fake_guards:
        description["guards_as_reads"] = True
    return description


def _code_of_passes() -> list[CodeType]:
    roots = [*_ESTIMATOR_ROOTS, *(method.function for method in METHODS.values())]
    return [code for module in (memory, comms) for code in _probes.reachable(module, roots).values()]
