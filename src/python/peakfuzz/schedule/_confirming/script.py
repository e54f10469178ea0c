"""Internal: writes confirm.py: a program, the options to compile it with, and the finding's check."""

import functools
from collections.abc import Sequence

from torch._inductor import comms

from peakfuzz._quoting import call, constant, defined_by
from peakfuzz._scripts import confirm_script
from peakfuzz._suite import Json
from peakfuzz.schedule._checks import BUDGET_CHECKS, CHECKS, EDGE_CHECKS, needed_evidence
from peakfuzz.schedule._confirming.program import Program
from peakfuzz.schedule._confirming.ranks import ALIGNMENT
from peakfuzz.schedule._confirming.source import source_of
from peakfuzz.schedule._confirming.watching import (
    Consequence,
    check_compile,
    find_harm_on_two_ranks,
    find_higher_peak,
    find_wrong_value,
)
from peakfuzz.schedule._methods import BEST_OF, METHODS
from peakfuzz.schedule._runs import probe_for
from peakfuzz.schedule._settings import under_settings

SIMPLE, SIMPLE_OPTION = "simple_overlap", "aten_distributed_optimizations.enable_simple_overlap"
# The rank of each compile, for the checks that compare several.
_RANKS = {"rank-divergence": [0, 1], "metamorphic": [0] * 11}


def overlap_passes(methods: list[str]) -> list[str]:
    return [method for method in methods if method in METHODS and METHODS[method].module is comms]


def earlier_passes(finding: Json) -> list[str]:
    """The options of the passes that reorder a program before the finding's method sees it."""
    methods = finding["method"].split("+")
    return ["reorder_for_locality", BEST_OF] if overlap_passes(methods) == methods else ["reorder_for_locality"]


def script(finding: Json, program: Program, evidence: Json, off: Sequence[str], patches: list[str]) -> str:
    """`evidence` names nodes by their labels, and tells the finding's fault from any other in the same compile.

    `off` names those of the `earlier_passes` to switch off.
    """
    check, methods = finding["check"], finding["method"].split("+")
    overlaps = overlap_passes(methods)
    options = dict.fromkeys(off, False) | _overlap_options(overlaps)
    control = dict.fromkeys(off, False) | ({SIMPLE_OPTION: False} if SIMPLE in overlaps else {})
    control |= {} if overlaps == methods else {BEST_OF: False}
    shown = call(
        check_compile,
        defined_by("make_program", source_of(program, asks_times="reorder_compute_for_overlap" in methods)),
        ranks=_RANKS.get(check, [0]),
        passes=[METHODS[method].function if method in METHODS else BEST_OF for method in methods],
        options=constant("OPTIONS", options),
        probe=probe_for(check, evidence),
        find=CHECKS[check].find,
        evidence=needed_evidence(check, evidence),
        otherwise=f"In a real compile, {finding['method']} {CHECKS[check].passing}.",
        consequence=_consequence(check, program, constant("WITHOUT_THE_PASS", control)),
    )
    settings = {name: value for name, value in program.settings.items() if name != ALIGNMENT}
    title = f"Looks in a real compile for a fault that peakfuzz found: {check} in {finding['method']}."
    return confirm_script(title, patches, under_settings("SETTINGS", settings, shown))


def _overlap_options(overlaps: list[str]) -> Json:
    # By default, `simple_overlap` runs once, after the listed passes.
    listed = overlaps[:-1] if overlaps[-1:] == [SIMPLE] else overlaps
    options: Json = {"reorder_for_compute_comm_overlap": True, "reorder_for_compute_comm_overlap_passes": listed}
    return (options if listed else {}) | ({SIMPLE_OPTION: False} if SIMPLE in overlaps and listed == overlaps else {})


def _consequence(check: str, program: Program, control: Json) -> Consequence | None:
    if check in (*EDGE_CHECKS, "rank-divergence"):
        communicates = any("collective" in step.kind or step.effect == "conditional" for step in program.steps)
        return functools.partial(find_harm_on_two_ranks if communicates else find_wrong_value, control=control)
    return functools.partial(find_higher_peak, control=control) if check in BUDGET_CHECKS else None
