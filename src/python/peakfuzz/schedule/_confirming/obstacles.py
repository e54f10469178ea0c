"""Internal: the reasons for which a finding cannot be tried in a real compile."""

from peakfuzz._suite import Json
from peakfuzz.schedule._checks import CHECKS
from peakfuzz.schedule._confirming.script import overlap_passes
from peakfuzz.schedule._methods import BEST_OF, METHODS

_NEEDS = {
    "after edge on an input": "an `after` edge on an input, which only a custom graph pass makes and no program does",
    "stated sizes": "sizes that are stated outright, whereas Inductor derives them from a program's tensors",
    "node without outputs": "a node without outputs, and each node of a compile has one",
    "large sizes": "tensors of 1 GiB or more, which are not allocated here",
}


def obstacle(finding: Json, cases: dict[str, Json]) -> str | None:
    check, evidence, methods = finding["check"], finding.get("evidence") or {}, finding["method"].split("+")
    for condition in finding["conditions"]:
        if condition in _NEEDS:
            return f"The fault needs {_NEEDS[condition]}."
    if "case.json" not in cases:
        return "The case is too large to compile."
    if cases["case.json"].get("repeat"):
        return "The case stands for thousands of copies of itself, which are too many to compile."
    if check not in CHECKS or check == "cost":
        return f"A compile has nothing that the {check} check could look at."
    for method in methods:
        if method != "estimate" and not (
            method in METHODS and hasattr(METHODS[method].module, METHODS[method].function)
        ):
            return (
                f"Only the scheduler's reorder passes are watched in a compile, and this PyTorch has no {method} there."
            )
    if len(methods) > 1 and overlap_passes(methods) != methods[methods[0] == BEST_OF :]:
        return f"A compile runs {BEST_OF} and then the overlap passes, so it cannot run {finding['method']}."
    if "validator" in evidence:
        return "The fault needs a broken graph, and a compile makes none."
    if check == "metamorphic" and evidence.get("variant") != "repeat":
        return "The fault needs a renamed or rescaled twin of the graph, and only one program is written."
    return None
