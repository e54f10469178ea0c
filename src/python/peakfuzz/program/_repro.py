"""Internal: writes repro.py, which takes a program through Inductor's scheduler and checks the code that comes out.

Each `find_*` takes the program, what `compile_program` saw, and a failure's evidence. It returns a sentence that states
the fault, or None. Code that uses an unbound name raises when it runs.
"""

import re
from collections.abc import Callable
from typing import Any, TypedDict

from peakfuzz._quoting import call, constant
from peakfuzz._scripts import repro_script
from peakfuzz._suite import Json
from peakfuzz.program._running import run_compiled, run_source
from peakfuzz.program._watching import compile_program

Finder = Callable[[Json, Json, Any], str | None]


class ReuseEvidence(TypedDict):
    tensor: str  # The one that reuses storage.
    expected: int | list[int]  # A peak for `prediction`, and each step's figure for `drift`.


class BudgetEvidence(TypedDict):
    budget: float  # The factor by which the peak may rise.


class EdgeEvidence(TypedDict):
    earlier: int
    later: int


class LeakEvidence(TypedDict):
    tensor: str


class PartitionEvidence(TypedDict, total=False):
    operation: int
    inside: bool
    constant: str  # Only if a signature lacks it.


def check_code(program: Json, find: Finder, evidence: Json) -> str | None:
    seen = compile_program(program)
    print(seen["code"])
    return find(program, seen, evidence)


def find_nothing(_program: Json, _seen: Json, _evidence: object) -> None:
    """A crash or a hang shows in the compile itself."""


def find_wrong_value(program: Json, seen: Json, _evidence: object) -> str | None:
    is_right = run_compiled(program, seen)[0] == run_source(program)
    return None if is_right else "The generated code gives other values than the program."


def peak_without_reuse(program: Json) -> int:
    plain = program | {"settings": program.get("settings", {}) | {"allow_buffer_reuse": False}}
    return run_compiled(plain, compile_program(plain))[1]


def find_higher_peak(program: Json, seen: Json, _evidence: object) -> str | None:
    plain, reusing = peak_without_reuse(program), run_compiled(program, seen)[1]
    return f"The peak is {reusing} B with buffer reuse, and {plain} B without." if reusing > plain else None


def find_wrong_estimate(program: Json, seen: Json, _evidence: object) -> str | None:
    held = peak_without_reuse(program)
    return f"The estimated peak is {seen['peak']} B, but {held} B are held." if seen["peak"] != held else None


def find_wrong_claim(_program: Json, seen: Json, evidence: ReuseEvidence) -> str | None:
    expected, reuse = evidence["expected"], seen["reuses"].get(seen["names"].buffers[evidence["tensor"]])
    claimed = reuse["tracked" if isinstance(expected, list) else "predicted"] if reuse else expected
    return f"The reuse planner has {claimed}, but a full estimate gives {expected}." if claimed != expected else None


def find_overspending(_program: Json, seen: Json, evidence: BudgetEvidence) -> str | None:
    ((before, after),) = (
        (stage["peak_before"], stage["peak_after"]) for stage in seen["stages"] if "peak_after" in stage
    )
    return f"The peak rises from {before} to {after} B." if after > before * max(1, evidence["budget"]) else None


def find_missing_edge(_program: Json, seen: Json, evidence: EdgeEvidence) -> str | None:
    reached = {evidence["earlier"]}
    for edge in sorted(seen["edges"], key=lambda edge: edge["from"]):
        if edge["from"] in reached:
            reached.add(edge["to"])
    return None if evidence["later"] in reached else "No edge keeps the two operations in order."


def find_leak(_program: Json, seen: Json, evidence: LeakEvidence) -> str | None:
    name = seen["names"].buffers[evidence["tensor"]]
    return None if re.search(rf"del [\w, ]*\b{name}\b", seen["code"]) else f"{name} is never freed."


def find_wrong_partition(_program: Json, seen: Json, evidence: PartitionEvidence) -> str | None:
    if "constant" in evidence:
        listed = [name for partition in seen["graph"].partition_maps for name in partition.constant_names]
        name = seen["names"].buffers[evidence["constant"]]
        return None if name in listed else f"No partition's signature lists {name}."
    inside = bool(re.search(rf"run\({evidence['operation']}\b", seen["code"].partition("def call(")[0]))
    return f"The operation runs {'in' if inside else 'outside'} a partition." if inside == evidence["inside"] else None


_CHECKS: dict[str, Finder] = {
    **dict.fromkeys(["wrong-value", "unbound-name", "permutation"], find_wrong_value),
    **dict.fromkeys(["crash", "timeout"], find_nothing),
    **dict.fromkeys(["drift", "prediction"], find_wrong_claim),
    "reuse-peak": find_higher_peak,
    "estimate": find_wrong_estimate,
    "budget": find_overspending,
    "ordering": find_missing_edge,
    "leak": find_leak,
    "partition": find_wrong_partition,
}


def script(request: Json, patches: list[str]) -> str:
    program = {key: value for key, value in request["program"].items() if key not in ("format", "version")}
    evidence = constant("EVIDENCE", request["evidence"])
    return repro_script(
        request, patches, call(check_code, constant("PROGRAM", program), _CHECKS[request["check"]], evidence)
    )
