"""Internal: writes the body of confirm.py: the program, how to compile it, and a check for the finding's symptom."""

from __future__ import annotations

import functools
import re
import textwrap
from collections.abc import Callable, Sequence
from typing import Any

from torch._inductor import comms

from peakfuzz._quoting import Library, literal
from peakfuzz._suite import Json
from peakfuzz.schedule import _estimates, _methods, _repro_parts, _sizes
from peakfuzz.schedule._confirming import operations, symptoms, watching
from peakfuzz.schedule._confirming.program import Program
from peakfuzz.schedule._confirming.ranks import ALIGNMENT
from peakfuzz.schedule._confirming.source import source_of
from peakfuzz.schedule._methods import METHODS
from peakfuzz.schedule._settings import home_of

BEST_OF, SIMPLE = "reorder_for_peak_memory", "simple_overlap"
EARLIER_PASSES = ("reorder_for_locality", BEST_OF)  # They reorder a program before the pass under test sees it.
_SIMPLE_OPTION = "aten_distributed_optimizations.enable_simple_overlap"
_IMPORTS = """\
import functools
from torch import distributed
from torch._inductor import config, config_comms
from torch.testing._internal.distributed.fake_pg import FakeStore
"""


@functools.cache
def _library() -> Library:
    return Library([operations, _methods, _sizes, _repro_parts, _estimates, watching, symptoms], _IMPORTS)


def is_overlap_pass(method: str) -> bool:
    return method in METHODS and METHODS[method].module is comms


class Script:
    """`evidence` names nodes by their labels. It tells the finding's fault from any other in the same compile.

    `off` names those of `EARLIER_PASSES` to switch off.
    """

    def __init__(self, finding: Json, program: Program, evidence: Json, off: Sequence[str]) -> None:
        self._finding, self._program, self._evidence = finding, program, evidence
        self._methods: list[str] = finding["method"].split("+")
        self._overlaps = [method for method in self._methods if is_overlap_pass(method)]
        self.off = [name for name in off if name != BEST_OF or self._overlaps == self._methods]
        self._data: Json = {"PASSES": [METHODS[m].function if m in METHODS else BEST_OF for m in self._methods]}

    def text(self) -> str:
        self._data["OPTIONS"] = self._options(self._overlaps)
        steps = CHECKS[self._finding["check"]](self)
        check = "def check():\n" + textwrap.indent(self._under_settings(steps), "    ")
        data = "\n".join(f"{name} = {literal(value, prefix=len(name) + 3)}" for name, value in self._data.items())
        program = source_of(self._program, by_rank=self._finding["check"] == "rank-divergence")
        imports, definitions = _library().quote(program, check)
        # The program comes first, and needs its operations defined.
        early = [
            text
            for text in definitions
            if text.startswith(("ALWAYS", "def operation(", "def conditional(", "def shard_"))
        ]
        rest = [text for text in definitions if text not in early]
        return "\n\n\n".join([imports, *early, program, data, check, *rest])

    def _options(self, overlaps: list[str]) -> Json:
        options: Json = dict.fromkeys(self.off, False)
        # By default, `simple_overlap` runs once, after the listed passes.
        listed = overlaps[:-1] if overlaps[-1:] == [SIMPLE] else overlaps
        if listed:
            options |= {"reorder_for_compute_comm_overlap": True, "reorder_for_compute_comm_overlap_passes": listed}
        if SIMPLE in self._overlaps and listed == overlaps:
            options[_SIMPLE_OPTION] = False
        return options

    def _under_settings(self, steps: str) -> str:
        by_home: dict[str, Json] = {}
        for name, value in self._program.settings.items():
            if name != ALIGNMENT and (home := home_of(name)) is not None:
                by_home.setdefault(home.__name__.rpartition(".")[2], {})[name] = value
        self._data |= {home.upper(): values for home, values in by_home.items()}
        scopes = [f"{home}.patch({home.upper()})" for home in by_home]
        if self._needs_times():
            self._data["RUNNING_TIMES"] = self._times(rank=0)
            scopes.append("config.patch(estimate_op_runtime=running_times(RUNNING_TIMES))")
        return f"with {', '.join(scopes)}:\n{textwrap.indent(steps, '    ')}" if scopes else steps

    def _needs_times(self) -> bool:
        asked = any("use_runtime" in name and value for name, value in self._program.settings.items())
        return bool(asked or self._times(0) or self._times(1) or "reorder_compute_for_overlap" in self._methods)

    def _times(self, rank: int) -> dict[str, float]:
        steps = self._program.steps
        times = [step.other_runtime if rank and step.other_runtime is not None else step.runtime for step in steps]
        return {label: time for label, time in zip(self._program.labels(), times, strict=True) if time}

    # The pieces that the checks share. Text from the finding reaches them only through `_data`.

    def _observe(self, probe: str = "") -> str:
        arguments = ["PASSES", str(self._program.is_backward), "lambda: compiled(run, program, OPTIONS)", probe]
        return f"seen = observe({', '.join(filter(None, arguments))})\n"

    def _find(self, call: str, otherwise: str, probe: str = "", more: str = "") -> str:
        self._data["OTHERWISE"] = f"In a real compile, {otherwise}."
        return (
            f"{self._observe(probe)}fault = {call}\nfacts = {{'graph': seen.runs[0].graph}}\n{more}"
            "return bool(fault), fault or OTHERWISE, facts"
        ).replace("'", '"')

    def _in_any_run(self, finder: str, otherwise: str, probe: str = "", more: str = "", **data: Any) -> str:
        self._data |= data
        call = f"first({finder}({', '.join(['each', *data])}) for each in seen.runs)"
        return self._find(call, f"{self._finding['method']} {otherwise}", probe, more)

    def _moves(self) -> str:
        has_closures = not any(name.startswith("_calculate_potential_peak_memory") for name in vars(comms))
        return "moves(spy_on_closures)" if has_closures else "moves()"

    def _move(self) -> Json:
        return {"CANDIDATE": self._evidence.get("candidate"), "GROUP": self._evidence.get("group", [])}

    def _without_the_pass(self) -> str:
        self._data["WITHOUT_THE_PASS"] = self._options([]) | (
            {} if self._overlaps == self._methods else {BEST_OF: False}
        )
        return "WITHOUT_THE_PASS"

    # The checks.

    def permutation(self) -> str:
        return self._in_any_run("find_lost_node", "returns each node once")

    def edge(self) -> str:
        more = ""
        # The fake group leaves the results of the other collectives unwritten.
        exact = {"all_gather_into_tensor", "all_reduce_"}
        if all(self._program.kernel(step) in exact for step in self._program.steps if "collective" in step.kind):
            control = f"compiled(run, program, {self._without_the_pass()})"
            more = (
                f"if fault and (wrong := find_wrong_value(run(program), seen.results, {control})):\n"
                "    fault, facts['wrong_value'] = f'{fault} {wrong}', True\n"
            )
        edge = {"EARLIER": self._evidence.get("earlier"), "LATER": self._evidence.get("later")}
        return self._in_any_run("find_broken_edge", "keeps the two nodes in order", "", more, **edge)

    def drift(self) -> str:
        return self._in_any_run("find_drift", "does not drift at that move", self._moves(), **self._move())

    def prediction(self) -> str:
        return self._in_any_run("find_misprediction", "does not mispredict that move", self._moves(), **self._move())

    def budget(self) -> str:
        evidence = self._evidence
        self._data["BUDGET"] = evidence.get("budget", evidence["allowed"] / max(1, evidence["peak_before"]) - 1)
        without = self._without_the_pass()
        more = (
            "if fault and not seen.error:\n"
            "    measure = functools.partial(measured_peak, run)\n"
            f"    high, low = (compiled(measure, program, options) for options in (OPTIONS, {without}))\n"
            "    fault += f' The profiler measures {high} B, and {low} without.' if high > low else ''\n"
        )
        call = "find_overspending(seen.runs[: len(PASSES)], BUDGET)"
        return self._find(call, f"{self._finding['method']} keeps its budget", more=more)

    def divergence(self) -> str:
        self._data["OTHERWISE"] = "In real compiles, both ranks issue their collectives in one order."
        retime = ""
        if self._times(1) != self._times(0):
            self._data["TIMES_ON_RANK_1"] = self._times(1)
            retime = "    config.estimate_op_runtime = running_times(TIMES_ON_RANK_1)\n"
        return (
            "ranks = []\n"
            "for rank in (0, 1):\n"
            "    program, run = on_rank(rank)\n"
            f"    {self._observe()}"
            "    ranks.append(seen.runs[: len(PASSES)])\n"
            f"    distributed.destroy_process_group()\n{retime}"
            f"fault = find_divergence([runs[-1] for runs in ranks], {self._evidence.get('type', 'order') != 'order'})\n"
            'return bool(fault), fault or OTHERWISE, {"graph": ranks[0][0].graph, "other_graph": ranks[1][0].graph}'
        )

    def estimate(self) -> str:
        name = self._evidence["estimator"]
        if name not in _estimates.ESTIMATORS:
            return self._in_any_run("find_wrong_start", "starts from the right timeline", self._moves())
        self._data |= {"ORDER": self._evidence.get("order", []), "WINDOW": self._evidence.get("window")}
        probe = f"estimates({_estimates.ESTIMATORS[name].__name__}, ORDER, WINDOW)"
        return self._in_any_run("find_wrong_estimate", "gives the right figures", probe, ESTIMATOR=name)

    def parity(self) -> str:
        expected = {"EXPECTED": self._evidence.get("expected_order", []), "WHOSE": "is the order of peakfuzz's own"}
        return self._in_any_run("find_other_order", "gives the expected order", **expected)

    def metamorphic(self) -> str:
        again = "observe(PASSES, {}, lambda: compiled(run, program, OPTIONS)).runs[0].order"
        orders = f"({again.format(self._program.is_backward)} for _ in range(10))"
        call = f"first(find_other_order(seen.runs[0], other, 'in another compile') for other in {orders})"
        return self._find(call, f"{self._finding['method']} gives the same order each time")

    def crash(self) -> str:
        match = re.match(r"raises (\w+)(?: in .*:(.*))?", self._finding["symptom"])
        exception, function = match.groups("") if match else ("", "")
        return self._in_any_run("find_exception", "does not raise that", EXCEPTION=exception, FUNCTION=function)

    def timeout(self) -> str:
        probe = f"within({float(self._evidence.get('seconds', 10))})"
        return self._in_any_run("find_exception", "ends in time", probe, EXCEPTION="TimeoutError", FUNCTION="give_up")


CHECKS: dict[str, Callable[[Script], str]] = {
    "permutation": Script.permutation,
    "dependency": Script.edge,
    "ordering": Script.edge,
    "collective-order": Script.edge,
    "rank-divergence": Script.divergence,
    "drift": Script.drift,
    "prediction": Script.prediction,
    "budget": Script.budget,
    "pipeline-budget": Script.budget,
    "estimate": Script.estimate,
    "parity": Script.parity,
    "metamorphic": Script.metamorphic,
    "crash": Script.crash,
    "timeout": Script.timeout,
}
