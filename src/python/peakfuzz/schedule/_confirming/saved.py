"""Internal: looks for a finding's fault in the very compile that `capture --save-compile` kept."""

import functools
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

from peakfuzz._capture import _folders, _graph, _signature
from peakfuzz._scripts import Shown
from peakfuzz._suite import Json, Unavailable
from peakfuzz.confirm._job import Confirmation, Job, Outcome, Untrusted
from peakfuzz.schedule._checks import BUDGET_CHECKS, CHECKS, EDGE_CHECKS, needed_evidence
from peakfuzz.schedule._confirming import watching
from peakfuzz.schedule._confirming.cause import CauseMatcher
from peakfuzz.schedule._confirming.script import SIMPLE, SIMPLE_OPTION, overlap_passes
from peakfuzz.schedule._methods import BEST_OF, METHODS
from peakfuzz.schedule._runs import PassRun, Probe, just_call, probe_for

_CHECKS = (*EDGE_CHECKS, *BUDGET_CHECKS, "drift", "prediction", "permutation", "crash")


def confirm_with_saved(job: Job, by_a_program: Callable[[Job], Confirmation]) -> Confirmation:
    """The verdict on a small program, and on the saved compile if the finding came from one.

    `peakfuzz confirm` on a capture sets `only_saved`, and leaves `check` empty if no check fails on the graph.
    """
    source = Path(job.finding.get("source") or "")
    if source.name not in (_folders.PRE_FUSION, _folders.POST_FUSION):
        return by_a_program(job)
    if job.finding.get("only_saved"):
        return _on_saved(job, source.parent)
    if not _folders.saved_graph(source.parent).exists():
        return by_a_program(job)
    try:
        saved = _on_saved(job, source.parent)
    except Unavailable as error:
        saved = Confirmation(None, f"{error}.")
    usual = by_a_program(job)
    if saved.confirmed and not usual.confirmed:
        return saved
    return Confirmation(usual.confirmed, f"{usual.why} {saved.why}", usual.script, usual.case)


def _on_saved(job: Job, folder: Path) -> Confirmation:
    if not job.trust and not _signature.is_own(folder):
        raise Untrusted(str(_folders.saved_graph(folder)))
    finding = job.finding
    recorded = json.loads((folder / _folders.COMPILE).read_bytes())["passes"]
    ran = [name for done in recorded for name in done["method"].split("+")]
    if not finding["check"]:
        outcome = _compile(job, folder, functools.partial(_describe, folder, ran, {}))
        same = outcome.facts["orders"][-1:] == [done["order"] for done in recorded[-1:]]
        order = "the same order as before" if same else "another order than before"
        return Confirmation(False, f"The saved graph compiles again, to {order}, and no check fails on its passes.")
    methods = finding["method"].split("+")
    if finding["check"] not in _CHECKS or not METHODS.keys() >= set(methods):
        return Confirmation(None, f"The saved compile is not tried for the {finding['check']} check.")
    cause = CauseMatcher(job)
    settings = job.cases.get("original.json", {}).get("settings", {})
    for changes, remark in _configurations(methods, ran, finding.get("only_saved", False)):
        job.say(f"Compiling the saved graph of {folder}")
        how = (folder, methods, settings | changes)
        for index, graph in enumerate(_compile(job, folder, functools.partial(_describe, *how)).facts["graphs"]):
            if (evidence := cause.evidence_in(graph)) is None:
                continue
            outcome = _compile(job, folder, functools.partial(_check, *how, finding["check"], evidence, index))
            if outcome.shows:
                return Confirmation(True, f"The saved compile of {folder.name} shows it{remark}: {outcome.why}")
    return Confirmation(False, f"The saved compile of {folder.name} does not show it.")


def _configurations(methods: list[str], ran: list[str], as_it_ran: bool) -> Iterator[tuple[Json, str]]:
    """The changes to try, each with a remark: first none, and then those that leave only the finding's passes."""
    overlaps = overlap_passes(methods)
    if set(overlaps) <= set(ran) and (overlaps == methods or BEST_OF in ran):
        yield {}, ""
    if not as_it_ran:
        listed = [method for method in overlaps if method != SIMPLE]
        changes = {
            BEST_OF: overlaps != methods,
            "reorder_for_compute_comm_overlap": bool(listed),
            "reorder_for_compute_comm_overlap_passes": listed,
            SIMPLE_OPTION: SIMPLE in overlaps,
        }
        yield changes, f" once it is set to run only {' and '.join(methods)}, which the script did not do"


def _compile(job: Job, folder: Path, check: Callable[[], Shown]) -> Outcome:
    outcome = job.run_function(check)
    if outcome.shows is None:
        raise Unavailable(f"The saved graph of {folder} could not be compiled: {outcome.why}")
    return outcome


def _describe(folder: Path, methods: list[str], changes: Json) -> Shown:
    runs = _watch(folder, methods, changes, just_call)
    return False, "", {"graphs": [run["graph"] for run in runs], "orders": [run.get("order") for run in runs]}


def _check(folder: Path, methods: list[str], changes: Json, check: str, evidence: Json, first: int) -> Shown:
    runs = _watch(folder, methods, changes, probe_for(check, evidence))[first:][: len(methods)]
    fault = CHECKS[check].find(runs, needed_evidence(check, evidence))
    return bool(fault), fault or "", {}


def _watch(folder: Path, methods: list[str], changes: Json, probe: Probe) -> list[PassRun]:
    """Compiles the saved graph. Its nodes go by their own names, which are the same in each compile."""
    from peakfuzz._capture._saved import compile_again

    def describe(nodes: Any, _label: Any) -> Json:
        graph = _graph.graph_of(nodes, "saved")
        if nodes:
            _graph.add_runtimes(graph, nodes)
        return graph

    backward = json.loads((folder / _folders.COMPILE).read_bytes())["phase"] == "backward"
    passes = [METHODS[method].function for method in methods if method in METHODS]
    again = functools.partial(
        compile_again, folder, schedule_only=True, changes=changes | ({} if passes else {BEST_OF: True})
    )
    with (
        mock.patch.object(watching, "describe", describe),
        mock.patch.object(watching, "labels", lambda nodes: {node: node.get_name() for node in nodes}),
    ):
        return list(watching.observe(passes or [BEST_OF], backward, again, probe).runs)
