"""Internal: writes repro.py, which runs passes on a staged graph and applies one check to what they did."""

import functools
import multiprocessing
import sys
from collections.abc import Callable
from typing import Any

from torch._inductor import memory

from peakfuzz._quoting import call, constant, lazily
from peakfuzz._scripts import repro_script
from peakfuzz._suite import Json
from peakfuzz.schedule._checks import CHECKS, needed_evidence
from peakfuzz.schedule._edges import draw_edges, ordering_edges, staged_with_inductors_edges
from peakfuzz.schedule._effects import has_effects
from peakfuzz.schedule._estimates import BREAKAGES, estimate
from peakfuzz.schedule._ir_fields import fully_staged, staged_with_read_sizes
from peakfuzz.schedule._methods import BEST_OF, METHODS, OWN_STAGING, rebind_sorts
from peakfuzz.schedule._runs import PassRun, Probe, Timeline, just_call, labels_of, new_run, probe_for, true_timeline
from peakfuzz.schedule._settings import under_settings
from peakfuzz.schedule._sizes import inexpressible_sizes
from peakfuzz.schedule._staging import staged

Runner = Callable[[Json], list[PassRun]]


def script(request: Json, patches: list[str], inductor_draws: bool) -> str:
    check, evidence = request["check"], request.get("evidence") or {}
    graph = _constant("GRAPH", (evidence.get("graphs") or [request["graph"]])[0])
    has_edges = any(any(ordering_edges(each)) for each in evidence.get("graphs") or [request["graph"]])
    staging: Any = fully_staged  # As in the worker.
    if inductor_draws and has_edges:
        staging = functools.partial(fully_staged, draw_edges=draw_edges)
    if "validator" in evidence:
        fault = call(find_accepted_breakage, graph, BREAKAGES[evidence["given"]][1])
    elif check in ("crash", "timeout"):
        is_estimate = request["method"] == "estimate"
        work = (
            call(run_estimators, staging, graph) if is_estimate else call(_runner(request, staging, just_call), graph)
        )
        fault = call(find_crash, lazily(work), float(evidence.get("seconds", 10)) if check == "timeout" else None)
    else:
        # Nothing else happens on this graph, so a wrong figure counts at any move.
        needed = {} if check in ("drift", "prediction") else needed_evidence(check, evidence)
        fault = call(CHECKS[check].find, _runs(request, graph, staging, bool(patches)), needed)
    steps = [call(rebind_sorts)] if patches and BEST_OF in request["method"].split("+") else []
    return repro_script(request, patches, under_settings("SETTINGS", request.get("settings") or {}, fault), steps)


def _constant(name: str, graph: Json) -> Json:
    """The graph without the fields that hold their defaults, or that nothing in a script reads."""
    nodes = [
        {key: value for key, value in node.items() if value and key != "origin" and (key, value) != ("kind", "compute")}
        | {"name": node["name"]}
        for node in graph["nodes"]
    ]
    return constant(name, {"inputs": graph.get("inputs", []), "nodes": nodes, "outputs": graph.get("outputs", [])})


def _runs(request: Json, graph: Json, complete: Any, is_patched: bool) -> list[PassRun]:
    check, evidence = request["check"], request.get("evidence") or {}
    # An edge that is only broken between two moves takes the same probe as a drift.
    probe = probe_for("drift" if "move" in evidence else check, evidence)
    staging = _shortest_staging(request, complete, probe if request["method"] == "estimate" else just_call)
    truth = None
    if CHECKS[check].needs_truth:
        trusted = check != "estimate" and not is_patched and _pytorch_estimates_rightly(request["graph"])
        truth = pytorchs_timeline if trusted else naive_timeline
    runner = _runner(request, staging, probe, truth)
    runs = call(runner, graph)
    if evidence.get("graphs"):
        return call(last_of_each, runs, call(runner, _constant("GRAPH_2", evidence["graphs"][1])))
    if check == "metamorphic" and evidence["variant"] != "repeat":
        again = call(runner, _constant("GRAPH_2", evidence["other_graph"]))
        return call(last_of_each, runs, under_settings("SETTINGS_2", evidence["other_settings"], again))
    return call(repeat, lazily(runs), 100) if check == "metamorphic" else runs


def _runner(request: Json, staging: Any, probe: Probe, truth: Any = None) -> Runner:
    def stage(method: str) -> Runner:
        if own := OWN_STAGING.get(method):
            share = float((request.get("settings") or {}).get(own.budget, own.default_budget))
            counter = probe if request["check"] == "cost" else just_call  # Such a method reports its memory itself.
            return functools.partial(run_own_staging, own.prepare, share, counter)
        run = keep_order if method == "estimate" else METHODS[method].call
        return functools.partial(run_pass, method, run, staging, probe, truth)

    stages = [stage(method) for method in request["method"].split("+")]
    return stages[0] if len(stages) == 1 else functools.partial(run_pipeline, stages)


def _shortest_staging(request: Json, complete: Any, probe: Probe) -> Any:
    """The first on which the passes do the same as on the `complete` one, which would double the script's length."""
    graph, methods = request["graph"], request["method"].split("+")
    if request["check"] in ("cost", "rank-divergence") or OWN_STAGING.keys() & methods:
        return complete
    needs_ir = has_effects(graph) or inexpressible_sizes(graph)
    short = staged_with_read_sizes if any("read_sizes" in node for node in graph["nodes"]) else staged
    shorter: list[Any] = [fully_staged] if needs_ir else [short, fully_staged]
    # A fix may lie in how Inductor draws the broken edge, so the script must leave that to Inductor.
    if complete is not fully_staged and request["check"] == "ordering" and _is_inductors_edge(request):
        shorter = [] if needs_ir or len(methods) > 1 else [staged_with_inductors_edges]

    def outcome(staging: Any) -> object:
        try:
            return [(run.get("order"), run.get("estimates")) for run in _runner(request, staging, probe)(graph)]
        except Exception as error:
            return error  # It equals no other outcome.

    expected = outcome(complete)
    return next((staging for staging in shorter if outcome(staging) == expected), complete)


def _is_inductors_edge(request: Json) -> bool:
    names, broken = [node["name"] for node in request["graph"]["nodes"]], request["evidence"]
    drawn = [(names[earlier], names[later]) for earlier, later, _, _, due in ordering_edges(request["graph"]) if due]
    return (broken["earlier"], broken["later"]) in drawn


def _pytorch_estimates_rightly(graph: Json) -> bool:
    """PyTorch's own full estimator is the more convincing witness, but some releases miscount `after` edges."""
    if any(node.get("after") for node in graph["nodes"]):
        return False
    with fully_staged(graph) as case:
        order = [node["name"] for node in graph["nodes"]]
        return pytorchs_timeline(case, graph, order) == true_timeline(graph, order)


# The rest is quoted.


def pytorchs_timeline(case: Any, _graph: Json, order: list[str]) -> Timeline:
    nodes = [case.graph.scheduler.name_to_fused_node[name] for name in order]
    return list(memory.estimate_peak_memory_allocfree(nodes, case.freeable, case.outputs)[1])


def naive_timeline(_case: Any, graph: Json, order: list[str]) -> Timeline:
    return true_timeline(graph, order)


def keep_order(case: Any, _method: str) -> Any:
    return case.nodes


def run_pass(name: str, call: Any, staging: Any, probe: Probe, truth: Any, graph: Json) -> list[PassRun]:
    with staging(graph) as case:
        run = new_run(name, graph, {n: n.get_name() for n in case.nodes}, lambda order: truth(case, graph, order))
        run["order"] = labels_of(probe(run, lambda: call(case, name)), run["label"])
    return [run]


def run_own_staging(prepare: Any, share: float, probe: Probe, graph: Json) -> list[PassRun]:
    run = new_run(prepare.__name__, graph, {}, functools.partial(true_timeline, graph))
    answer = probe(run, prepare(graph, share))
    run["order"], run["fused"] = answer["order"], answer.get("fused", [])
    if "tracked" in answer:
        run["states"] = [(run["order"], answer["tracked"], None)]
    if "baseline" in answer:
        run["estimates"] = {
            "baseline": {"order": run["start"], "peak": answer["baseline"]},
            "profile": {"order": run["order"], "timeline": answer["profile"]},
        }
    return [run]


def run_pipeline(stages: list[Runner], graph: Json) -> list[PassRun]:
    """Each stage starts from the order of the one before, without the `after` edges which that order breaks."""
    runs: list[PassRun] = []
    for stage in stages:
        runs += stage(graph)
        nodes = sorted(graph["nodes"], key=lambda node: runs[-1]["order"].index(node["name"]))
        made_in = {out["name"]: step for step, node in enumerate(nodes) for out in node.get("outputs", [])}
        kept = [[n for n in node.get("after", []) if made_in.get(n, -1) < step] for step, node in enumerate(nodes)]
        graph = graph | {"nodes": [node | {"after": after} for node, after in zip(nodes, kept, strict=True)]}
    return runs


def last_of_each(first: list[PassRun], second: list[PassRun]) -> list[PassRun]:
    return [first[-1], second[-1]]


def repeat(run: Callable[[], list[PassRun]], times: int) -> list[PassRun]:
    return [run()[-1] for _ in range(times)]


def run_estimators(staging: Any, graph: Json) -> Json:
    windows = [(first, last) for last in range(len(graph["nodes"]))[:50] for first in range(last + 1)]
    with staging(graph) as case:
        return estimate(case, None, windows)


def find_accepted_breakage(graph: Json, is_rejected: Callable[[Any], bool | None]) -> str | None:
    with fully_staged(graph) as case:
        return None if is_rejected(case) else "The validator accepts a broken graph."


def find_crash(run: Callable[[], object], seconds: float | None) -> str | None:
    """Calls `run` in a child process, which may raise, exit or hang without taking the test with it."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), 2000))  # As in a real compile.
    context = multiprocessing.get_context("fork")
    finished = context.Event()

    def child_main() -> None:
        run()
        finished.set()

    child = context.Process(target=child_main)
    child.start()
    child.join(seconds)
    if child.is_alive():
        child.kill()
        return f"It is still running after {seconds} s."
    return None if finished.is_set() else f"It did not return (exit status {child.exitcode}; see any traceback above)."
