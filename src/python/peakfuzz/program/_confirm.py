"""Internal: looks for a `program` finding's fault in an ordinary `torch.compile`."""

import itertools
from collections.abc import Iterable
from typing import Any

from peakfuzz._quoting import call, constant, defined_by, lazily
from peakfuzz._scripts import confirm_script, with_settings
from peakfuzz._suite import Json, Unavailable
from peakfuzz.confirm._job import Confirmation, Job
from peakfuzz.program._compiling import config_path
from peakfuzz.program._measuring import (
    check_estimate,
    check_raises,
    check_reuse,
    check_values,
    in_this_process,
    on_real_ranks,
)
from peakfuzz.program._source import Inexpressible, ProgramSource
from peakfuzz.program._variants import in_locality_order

_PASSES = "reorder_for_compute_comm_overlap_passes"
_CHECKS = ("wrong-value", "ordering", "permutation", "unbound-name", "crash", "reuse-peak", "estimate")


def confirm(job: Job) -> Confirmation:
    check, case = job.finding["check"], job.cases["case.json"]
    if case.get("settings", {}).get("graph_partition"):
        return Confirmation(None, "Inductor makes partitions only for CUDA graphs, so a true confirmation needs a GPU.")
    if check not in _CHECKS:
        return Confirmation(
            None, f"A failed {check} check changes nothing that a compiled program could measure by itself."
        )
    relatives = itertools.islice((each for each in in_locality_order(case) if _evidence_in(job, each)), 2)
    try:
        deviations = ProgramSource(case, seeded=True).deviations
        result = _first_that_shows(job, itertools.chain([case], relatives), {})
        if result.confirmed:
            return result
        unmoved = _first_that_shows(job, [case], {"reorder_for_locality": False})
    except Inexpressible as obstacle:
        return Confirmation(None, f"The case cannot be written as an ordinary program: {obstacle}.")
    if unmoved.confirmed:
        return Confirmation(True, f"{unmoved.why} That takes reorder_for_locality=False.", unmoved.script)
    if check == "ordering":
        return Confirmation(None, "The edge is missing, but no pass uses that freedom in this case.", result.script)
    if deviations and _evidence_in(job, case):
        why = f"{result.why} But the program is not quite the case: {'; '.join(deviations)}."
        return Confirmation(None, why, result.script)
    return result


def _evidence_in(job: Job, case: Json) -> Any:
    """None unless the case fails with the finding's cause."""
    return next((failure["evidence"] for failure in job.judge(case) if failure["same"]), None)


def _first_that_shows(job: Job, cases: Iterable[Json], options: Json) -> Confirmation:
    """If no program shows the fault, the answer is that of the first one that ran."""
    clean, problem = None, ""
    for case in cases:
        # The results of a seeded operation count as unaligned, which changes what they may reuse. So both are tried.
        for script in dict.fromkeys(_script(job, case, seeded, options) for seeded in (True, False)):
            outcome = job.run(script)
            if outcome.shows:
                return Confirmation(True, outcome.why, script)
            if outcome.shows is None:
                problem = outcome.why
            else:
                clean = clean or Confirmation(False, outcome.why, script)
    if clean is None:
        raise Unavailable(f"no program for this finding could be run: {problem}")
    return clean


def _script(job: Job, case: Json, seeded: bool, options: Json) -> str:
    check, method, source = job.finding["check"], job.finding["method"], ProgramSource(case, seeded)
    program, passes = call(defined_by("make_program", source.code)), case.get("settings", {}).get(_PASSES, [])
    if check == "crash":
        shown = call(check_raises, program, _evidence_in(job, case) or job.finding["evidence"])
    elif check == "unbound-name":
        shown = call(check_raises, program, {"exception": "UnboundLocalError"})
    elif check == "reuse-peak":
        shown = call(check_reuse, program)
    elif check == "estimate":
        shown = call(check_estimate, program, job.finding["evidence"])
    else:
        control = {_PASSES: [name for name in passes if name != method]} if method in passes else {}
        where = on_real_ranks if source.communicates else in_this_process
        shown = call(check_values, program, source.undefined_outputs, without_the_pass=control, where=where)
    settings: dict[str, Json] = {"config": options | ({"reorder_for_compute_comm_overlap": True} if passes else {})}
    for name, value in case.get("settings", {}).items():
        if place := config_path(name):
            settings.setdefault(place[0], {})[place[1]] = value
    title = f"{check} in {method}, in an ordinary torch.compile."
    return confirm_script(title, job.patches, call(with_settings, constant("SETTINGS", settings), lazily(shown)))
