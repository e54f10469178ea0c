"""Internal: looks for a finding's fault in the very compile that `capture --save-compile` kept."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

from peakfuzz._capture import _folders, _graph
from peakfuzz._suite import Json, Unavailable
from peakfuzz.confirm._job import Job, Verdict
from peakfuzz.confirm._runner import Outcome
from peakfuzz.schedule._confirming import symptoms, watching
from peakfuzz.schedule._confirming.cause import Cause
from peakfuzz.schedule._confirming.script import BEST_OF, SIMPLE, is_overlap_pass
from peakfuzz.schedule._methods import METHODS

_EDGE_CHECKS = ("dependency", "ordering", "collective-order")
_CHECKS = (*_EDGE_CHECKS, "drift", "prediction", "budget", "pipeline-budget", "permutation", "crash")


def confirm_with_saved(job: Job, by_a_program: Callable[[Job], Verdict]) -> Verdict:
    """The verdict on a small program, and on the saved compile if the finding came from one.

    `peakfuzz confirm` on a capture sets `only_saved`, and leaves `check` empty if no check fails on the graph.
    """
    source = Path(job.finding.get("source") or "")
    if source.name not in (_folders.PRE_FUSION, _folders.POST_FUSION):
        return by_a_program(job)
    if job.finding.get("only_saved"):
        return _on_saved(job, source.parent)
    if not source.with_name(_folders.FX_PICKLE).exists():
        return by_a_program(job)
    try:
        saved = _on_saved(job, source.parent)
    except Unavailable as error:
        saved = Verdict(None, f"{error}.")
    usual = by_a_program(job)
    if saved.confirmed and not usual.confirmed:
        return saved
    return Verdict(usual.confirmed, f"{usual.why} {saved.why}", usual.script, usual.case)


def _on_saved(job: Job, folder: Path) -> Verdict:
    finding = job.finding
    recorded = json.loads((folder / _folders.COMPILE).read_bytes())["passes"]
    ran = [name for done in recorded for name in done["method"].split("+")]
    if not finding["check"]:
        outcome = _compile(job, {"folder": str(folder), "changes": {}, "methods": ran, "finding": finding})
        same = outcome.facts["orders"][-1:] == [done["order"] for done in recorded[-1:]]
        order = "the same order as before" if same else "another order than before"
        return Verdict(False, f"The saved graph compiles again, to {order}, and no check fails on its passes.")
    methods = finding["method"].split("+")
    if finding["check"] not in _CHECKS or not METHODS.keys() >= set(methods):
        return Verdict(None, f"The saved compile is not tried for the {finding['check']} check.")
    cause = Cause(job)
    settings = job.cases.get("original.json", {}).get("settings", {})
    for changes, remark in _configurations(methods, ran, finding.get("only_saved", False)):
        request = {"folder": str(folder), "changes": settings | changes, "methods": methods, "finding": finding}
        job.say(f"Compiling the saved graph of {folder}")
        for index, graph in enumerate(_compile(job, request).facts["graphs"]):
            if (evidence := cause.evidence_in(graph)) is None:
                continue
            outcome = _compile(job, request | {"evidence": evidence, "index": index})
            if outcome.shows:
                return Verdict(True, f"The saved compile of {folder.name} shows it{remark}: {outcome.why}")
    return Verdict(False, f"The saved compile of {folder.name} does not show it.")


def _configurations(methods: list[str], ran: list[str], as_it_ran: bool) -> Iterator[tuple[Json, str]]:
    """As the script had it, and then with only the finding's passes, on the graph that the finding was found on."""
    overlaps = [method for method in methods if is_overlap_pass(method)]
    if set(overlaps) <= set(ran) and (overlaps == methods or BEST_OF in ran):
        yield {}, ""
    if not as_it_ran:
        listed = [method for method in overlaps if method != SIMPLE]
        changes = {
            BEST_OF: overlaps != methods,
            "reorder_for_compute_comm_overlap": bool(listed),
            "reorder_for_compute_comm_overlap_passes": listed,
            "aten_distributed_optimizations.enable_simple_overlap": SIMPLE in overlaps,
        }
        yield changes, f" once it is set to run only {' and '.join(methods)}, which the script did not do"


def _compile(job: Job, request: Json) -> Outcome:
    body = f"from {__name__} import watch_saved\n\n\n"
    body += f"def check():\n    return watch_saved(json.loads({json.dumps(request)!r}))"
    outcome = job.run(job.script("A saved compile.", body))
    if outcome.shows is None:
        raise Unavailable(f"The saved graph of {request['folder']} could not be compiled: {outcome.why}")
    return outcome


def watch_saved(request: Json) -> tuple[bool, str, Json]:
    """Runs in a process of its own. Nodes keep their own names, which are the same in each compile."""
    from peakfuzz._capture._saved import compile_again

    def describe(nodes: Any, _label: Any) -> Json:
        graph = _graph.graph_of(nodes, "saved")
        if nodes:
            _graph.add_runtimes(graph, nodes)
        return graph

    folder = Path(request["folder"])
    backward = json.loads((folder / _folders.COMPILE).read_bytes())["phase"] == "backward"
    passes = [METHODS[method].function for method in request["methods"] if method in METHODS]
    follows_moves = "evidence" in request and request["finding"]["check"] in ("drift", "prediction")
    with (
        mock.patch.object(watching, "describe", describe),
        mock.patch.object(watching, "labels", lambda nodes: {node: node.get_name() for node in nodes}),
    ):
        runs = watching.observe(
            passes or [BEST_OF],
            backward,
            lambda: compile_again(
                folder, schedule_only=True, changes=request["changes"] | ({} if passes else {BEST_OF: True})
            ),
            symptoms.moves() if follows_moves else watching.just_call,
        ).runs
    if "evidence" not in request:
        return False, "", {"graphs": [run.graph for run in runs], "orders": [run.order for run in runs]}
    fault = _fault(request["finding"], request["evidence"], runs[request["index"] :][: len(passes)])
    return bool(fault), fault or "", {}


def _fault(finding: Json, evidence: Json, runs: list[Any]) -> str | None:
    check = finding["check"]
    if check in _EDGE_CHECKS:
        return symptoms.find_broken_edge(runs[-1], evidence["earlier"], evidence["later"])
    if check in ("drift", "prediction"):
        find = symptoms.find_drift if check == "drift" else symptoms.find_misprediction
        return find(runs[-1], evidence.get("candidate", ""), evidence.get("group", []))
    if check == "permutation":
        return symptoms.find_lost_node(runs[-1])
    if check == "crash":
        raised = re.match(r"raises (\w+)", finding["symptom"])
        return symptoms.find_exception(runs[-1], raised[1], "") if raised else None
    return symptoms.find_overspending(runs, evidence["allowed"] / max(1, evidence["peak_before"]) - 1)
