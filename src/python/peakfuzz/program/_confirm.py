"""Internal: looks for a `program` finding's fault in an ordinary `torch.compile`."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator

import torch

from peakfuzz._quoting import literal
from peakfuzz._suite import Json
from peakfuzz.confirm._job import Job, Verdict
from peakfuzz.program._compiling import config_path
from peakfuzz.program._ordinary import Inexpressible, Ordinary
from peakfuzz.program._variants import localized, with_visible_writes

_COMPILE = """\
def compiled(**more):
    torch._dynamo.reset()
    function = torch.compile(program, fullgraph=True, dynamic=False)
    with config.patch(SETTINGS | {"force_disable_caches": True, "compile_threads": 1} | more):
        function(*arguments())
    return function
"""

_VALUES = """\
def values(function):
    inputs = arguments()
    outputs = [output for i, output in enumerate(function(*inputs)) if i not in UNDEFINED_OUTPUTS]
    return [digest(-1, [tensor]) for tensor in outputs + inputs]


def check():
    eager, got = values(program), values(compiled())
    if got == eager:
        return False, "The compiled program gives the same values as eager PyTorch."
    if CONTROL and values(compiled(**CONTROL)) != eager:
        return False, "The values are wrong without that pass too, so this program shows another fault."
    return True, f"Digests of the outputs and inputs are {eager} in eager PyTorch, but {got} when compiled."
"""

_RAISES = """\
def check():
    program(*arguments())
    try:
        compiled()
    except Exception as error:
        text = "".join(traceback.format_exception(error))
        if not all(word in text for word in ERROR):
            raise
        return True, f"Eager PyTorch runs the program, but compiled it raises {text.strip().splitlines()[-1][:200]}"
    return False, "The program compiles and runs."
"""

_MEASURE = """\
def measured_peak(function):
    inputs = arguments()
    with torch.profiler.profile(profile_memory=True) as profile:
        outputs = function(*inputs)  # noqa: F841
    events = [event for event in profile.profiler.kineto_results.events() if event.name() == "[memory]"]
    held = peak = 0
    for event in sorted(events, key=lambda event: event.start_ns()):
        held += event.nbytes()
        peak = max(peak, held)
    return peak


NOISE = 512  # Bytes, of the helper tensors.


"""

_REUSE = """\
def check():
    plain, reusing = measured_peak(compiled(allow_buffer_reuse=False)), measured_peak(compiled())
    return reusing > plain + NOISE, f"The measured peak is {reusing} B with buffer reuse, and {plain} B without."
"""

_ESTIMATE = """\
def check():
    from torch._inductor import memory, scheduler
    from torch._inductor.virtualized import V

    estimates, codegen = [], scheduler.Scheduler.codegen

    def estimating(self):
        result = codegen(self)
        names = set(V.graph.graph_inputs), set(V.graph.get_output_names())
        estimates.append(memory.prepare_planning_info(self.nodes, self.name_to_buf, self.name_to_fused_node, *names)[0])
        return result

    scheduler.Scheduler.codegen = estimating
    held = measured_peak(compiled(allow_buffer_reuse=False))
    why = f"Inductor estimates a peak of {estimates[-1]} B, and {held} B are measured."
    return (estimates[-1] - held) * SIGN > NOISE, why
"""

_CHECKS = {
    "wrong-value": _VALUES,
    "ordering": _VALUES,
    "permutation": _VALUES,
    "unbound-name": _RAISES,
    "crash": _RAISES,
    "reuse-peak": _MEASURE + _REUSE,
    "estimate": _MEASURE + _ESTIMATE,
}


def _constants(finding: Json, case: Json, ordinary: Ordinary, more_settings: Json) -> Json:
    settings = case.get("settings", {})
    passes = settings.get("reorder_for_compute_comm_overlap_passes", [])
    paths = {config_path(name): value for name, value in settings.items()} | more_settings
    constants: Json = {
        "SETTINGS": {path: value for path, value in paths.items() if path and "config_comms" not in path}
    }
    constants["SETTINGS"] |= {"reorder_for_compute_comm_overlap": True} if passes else {}
    if _CHECKS[finding["check"]] is _VALUES:
        others = [name for name in passes if name != finding["method"]]
        constants["CONTROL"] = {"reorder_for_compute_comm_overlap_passes": others} if others != passes else {}
        constants["UNDEFINED_OUTPUTS"] = ordinary.undefined_outputs
    elif finding["check"] == "crash":
        constants["ERROR"] = [word.rpartition(":")[2] for word in finding["symptom"].split()[::2]]
    elif finding["check"] == "unbound-name":
        constants["ERROR"] = ["UnboundLocalError"]
    elif finding["check"] == "estimate":
        constants["SIGN"] = 1 if finding["evidence"]["estimated"] > finding["evidence"]["held"] else -1
    return constants


def _script(job: Job, case: Json, ordinary: Ordinary, more_settings: Json) -> str:
    finding = job.finding
    paths = {config_path(name): value for name, value in case.get("settings", {}).items()}
    setup = [
        f"{name} = {literal(value)}\n" for name, value in _constants(finding, case, ordinary, more_settings).items()
    ]
    if comms := [
        f"torch._inductor.{path} = {literal(value)}\n" for path, value in paths.items() if "config_comms" in path
    ]:
        setup += ["import torch._inductor.config_comms\n", *comms]
    body = "\n\n".join([ordinary.source, "".join(setup), _COMPILE, _CHECKS[finding["check"]]])
    return job.script(f"{finding['check']} in {finding['method']}, in an ordinary torch.compile.", body)


def _has_out_variants() -> bool:
    return hasattr(torch.Tag, "out") and hasattr(torch._inductor.ir, "ExternKernelMultiOut")


def _scripts(job: Job, cases: Iterable[Json], more_settings: Json) -> Iterator[str]:
    for each in cases:
        # A seed makes its results count as unaligned, which changes what they may reuse.
        programs = (Ordinary(each, _has_out_variants(), seeded) for seeded in (True, False))
        yield from dict.fromkeys(_script(job, each, program, more_settings) for program in programs)


def _still_fails(job: Job, case: Json) -> bool:
    try:
        return any(failure["same"] for failure in job.judge(case))
    except ValueError:
        return False


def confirm(job: Job) -> Verdict:
    check, case = job.finding["check"], job.cases["case.json"]
    if case.get("settings", {}).get("graph_partition"):
        return Verdict(None, "Inductor makes partitions only for CUDA graphs, so a true confirmation needs a GPU.")
    if check not in _CHECKS:
        return Verdict(None, f"A failed {check} check changes nothing that a compiled program could measure by itself.")
    if (visible := with_visible_writes(case)) != case and _still_fails(job, visible):
        case = visible
    relatives = itertools.islice((each for each in localized(case) if _still_fails(job, each)), 2)
    try:
        liberties = Ordinary(case, _has_out_variants(), seeded=True).liberties
        verdict = job.first_that_shows(_scripts(job, itertools.chain([case], relatives), {}))
        if verdict.confirmed:
            return verdict
        in_source_order = job.first_that_shows(_scripts(job, [case], {"reorder_for_locality": False}))
    except Inexpressible as obstacle:
        return Verdict(None, f"The case cannot be written as an ordinary program: {obstacle}.")
    if in_source_order.confirmed:
        return Verdict(True, f"{in_source_order.why} That takes reorder_for_locality=False.", in_source_order.script)
    reader = job.finding["evidence"].get("reader")
    if reader is not None and job.cases["case.json"]["operations"][reader]["kind"] == "wait":
        liberties.append("the fake process group gathers at once, so a write before the wait does no harm")
    if check == "ordering":
        return Verdict(None, "The edge is missing, but no pass uses that freedom in this case.", verdict.script)
    if liberties and _still_fails(job, case):
        why = f"{verdict.why} But the program is not quite the case: {'; '.join(liberties)}."
        return Verdict(None, why, verdict.script)
    return verdict
