"""Internal: writes `repro.py`. Each check supplies the body of one test, and the rest is quoted on demand."""

from __future__ import annotations

import functools
import re
import textwrap
from typing import Any

import torch
from torch._inductor import memory

from peakfuzz._quoting import Library, literal, text_block
from peakfuzz._suite import Json
from peakfuzz.schedule import _combo, _estimates, _furnishing, _methods, _overlap, _repro_parts, _sizes, _staging
from peakfuzz.schedule._case import Case
from peakfuzz.schedule._effects import has_effects
from peakfuzz.schedule._estimates import BREAKAGES, ESTIMATORS, VALIDATORS
from peakfuzz.schedule._methods import METHODS, OWN_STAGING
from peakfuzz.schedule._settings import home_of
from peakfuzz.schedule._sizes import inexpressible_sizes, stated_sizes

_IMPORTS = "import unittest\nfrom torch._inductor import config, config_comms"
_LAST_ORDER = '[node["name"] for node in graph["nodes"]]'  # After a pipeline.


@functools.cache
def _library() -> Library:
    return Library([_staging, _furnishing, _estimates, _methods, _sizes, _overlap, _combo, _repro_parts], _IMPORTS)


def _indent(text: str) -> str:
    return textwrap.indent(text, "    ")


def essentials(graph: Json) -> Json:
    """The graph without the fields that hold their defaults or that nothing here reads."""
    nodes = [
        {key: value for key, value in node.items() if value and key != "origin" and (key, value) != ("kind", "compute")}
        | {"name": node["name"]}
        for node in graph["nodes"]
    ]
    return {"inputs": graph.get("inputs", []), "nodes": nodes, "outputs": graph.get("outputs", [])}


class Script:
    def __init__(self, request: Json, patches: list[str], has_closures: bool) -> None:
        self._check: str = request["check"]
        self._methods: list[str] = request["method"].split("+")
        self._graph: Json = request["graph"]
        self._settings: Json = request.get("settings") or {}
        self._evidence: Json = request.get("evidence") or {}
        self._patches = patches
        self._spies = ", spy_on_closures" if has_closures else ""
        self._data: Json = {"GRAPH": essentials(self._graph)}
        if not all(method == "estimate" or method in METHODS or method in OWN_STAGING for method in self._methods):
            raise ValueError(f"unknown method {request['method']!r}")
        self._furnish = ", furnish" if self._needs_furnishing() else ""

    def _body(self) -> str:
        if self._check not in _BODIES:
            raise ValueError(f"unknown check {self._check!r}")
        return _BODIES[self._check](self)

    def text(self) -> str:
        body = self._body()
        if self._check in ("crash", "timeout"):
            body = "sys.setrecursionlimit(max(sys.getrecursionlimit(), 2000))  # As in a real compile.\n" + body
        test = f"class Repro(unittest.TestCase):\n    def test_{self._check.replace('-', '_')}(self):\n"
        test += _indent(_indent(body))
        data = "\n".join(f"{name} = {literal(value, prefix=len(name) + 3)}" for name, value in self._data.items())
        patches = self._patch_source()
        imports, definitions = _library().quote(test, patches)
        version = re.sub(r"[^\w.+-]", "", str(torch.__version__))
        title = f'"""{"+".join(self._methods)} fails peakfuzz\'s {self._check} check on PyTorch {version}."""'
        constants = "\n".join(text for text in definitions if not text.startswith(("def ", "@")))
        functions = [text for text in definitions if text.startswith(("def ", "@"))]
        main = 'if __name__ == "__main__":\n    unittest.main()\n'
        parts = [title, imports, data, self._only_kinds_used(constants), *functions, patches, test, main]
        return "\n\n".join(part for part in parts if part)

    def _only_kinds_used(self, text: str) -> str:
        """Drops the rows of `KERNELS` that no node has."""
        for kind in _staging.KERNELS.keys() - {node.get("kind", "compute") for node in self._graph["nodes"]}:
            text = re.sub(rf'^    "{kind}": \(ir\..*\n', "", text, flags=re.MULTILINE)
        return text

    def _patch_source(self) -> str:
        if not self._patches:
            return ""
        lines = [f"run_patch({text_block(text)})" for text in self._patches]
        if "reorder_for_peak_memory" in self._methods:
            lines = ["SORTS = default_sorts()", *lines, "rebind_sorts(SORTS)"]
        return "\n".join(lines)

    def _needs_furnishing(self) -> bool:
        """Whether this case runs any differently on the short staging. Cases that hang or die cannot be tried."""
        if self._check in ("crash", "timeout") or "validator" in self._evidence or has_effects(self._graph):
            return True

        def outcome(method: str, furnished: bool) -> Any:
            case = Case(self._graph, furnished)
            with case as staged:
                if method == "estimate":
                    return _estimates.estimate(staged, case.names, [])
                return case.order(METHODS[method].call(staged, method))

        try:
            return any(outcome(method, False) != outcome(method, True) for method in self._methods)
        except Exception:
            return True

    # The pieces that the bodies share.

    def _with_case(self, body: str, graph: str = "GRAPH", settings: Json | None = None, source: str = "") -> str:
        """Wraps `body` in the settings, the stated sizes and the staging of `graph`."""
        by_home: dict[str, Json] = {}
        for name, value in (self._settings if settings is None else settings).items():
            if (home := home_of(name)) is not None:
                by_home.setdefault(home.__name__.rpartition(".")[2], {})[name] = value
        scopes = []
        for home, values in by_home.items():
            constant = home.upper() + ("" if settings is None else "_2")
            self._data[constant] = values
            scopes.append(f"{home}.patch({constant})")
        if sizes := inexpressible_sizes(self._data[source or graph]):
            self._data[f"{source or graph}_STATED"] = sizes
            scopes.append(f"state_sizes({source or graph}_STATED)")
        scopes.append(f"staged({graph}{self._furnish}) as case")
        return f"with {', '.join(scopes)}:\n{_indent(body)}"

    def _each_pass(self, body: str) -> str:
        """Runs `body` with CALL standing for the pass. In a pipeline, each pass starts from the one before."""
        if len(self._methods) == 1:
            return self._with_case(body.replace("CALL", call_of(self._methods[0])))
        steps = ["graph = GRAPH"]
        for method in self._methods:
            step = f"{body}\ngraph = in_order(graph, unpacked(CALL))".lstrip().replace("CALL", call_of(method))
            steps.append(self._with_case(step, "graph", source="GRAPH"))
        return "\n".join(steps)

    def _naive(self, order: str) -> str:
        self._data["SIZES"] = stated_sizes(self._graph)
        return f"true_timeline(GRAPH, SIZES, {order})"

    def _truth(self, nodes: str) -> str:
        """PyTorch's own full estimator is the more convincing witness, where nothing casts doubt on it."""
        case = Case(self._graph)
        if not self._patches and not any(node.get("after") for node in self._graph["nodes"]):
            with case as staged:
                own = _repro_parts.full_estimate(staged, staged.nodes)
            if own == _repro_parts.true_timeline(self._graph, stated_sizes(self._graph), case.names):
                return f"full_estimate(case, {nodes})"
        return self._naive(f"names({nodes})")

    # The bodies. Text from the case reaches them only through `_data`, so it can never be taken for code.

    def permutation(self) -> str:
        return self._each_pass('self.assertCountEqual(CALL, case.nodes, "a node is lost, repeated or made up")')

    def edge(self) -> str:
        self._data |= {"EARLIER": self._evidence["earlier"], "LATER": self._evidence["later"]}
        check = 'self.assertLess(order.index(EARLIER), order.index(LATER), f"{LATER} runs before {EARLIER}: {order}")'
        if self._evidence.get("move") is None:
            return self._each_pass(f"order = unpacked(CALL)\n{check}")
        return self._each_pass(
            f"for nodes, _, _ in watch(lambda: CALL{self._spies}):\n    order = names(nodes)\n    {check}"
        )

    def drift(self) -> str:
        return self._each_pass(
            f"for nodes, tracked, _ in watch(lambda: CALL{self._spies}):\n"
            f"    expected = {self._truth('nodes')}\n"
            '    self.assertEqual(tracked, expected, f"the tracked memory has drifted in the order {names(nodes)}")'
        )

    def prediction(self) -> str:
        return self._each_pass(
            f"for nodes, _, (candidate, group, predicted) in watch(lambda: CALL{self._spies})[:-1]:\n"
            "    moved, steps = swapped(nodes, candidate, group)\n"
            f"    peak = max(high for high, _ in {self._truth('moved')}[steps])\n"
            '    self.assertEqual(predicted, peak, f"the peak predicted for {names(moved[steps])} is wrong")'
        )

    def budget(self) -> str:
        self._data["ALLOWED"] = self._evidence["allowed"]
        check = 'self.assertLessEqual(peak, ALLOWED, "the peak is over the budget")'
        if self._check == "pipeline-budget" and len(self._methods) > 1:
            timeline = self._naive(_LAST_ORDER)
            return f"{self._each_pass('')}\npeak = max(high for high, _ in {timeline})\n{check}"
        return self._each_pass(f"peak = max(high for high, _ in {self._truth('CALL')})\n{check}")

    def estimate(self) -> str:
        if "validator" in self._evidence:
            attempt = BREAKAGES[self._evidence["given"]][1].__name__
            return self._with_case(f'self.assertTrue({attempt}(case), "the validator accepts a broken graph")')
        name, window = self._evidence["estimator"], self._evidence.get("window")
        if name == "start":
            return self._each_pass(
                f"for nodes, tracked, _ in watch(lambda: CALL{self._spies})[:1]:\n"
                f'    self.assertEqual(tracked, {self._naive("names(nodes)")}, "the starting timeline is wrong")'
            )
        self._data["ORDER"] = self._evidence.get("order") or [node["name"] for node in self._graph["nodes"]]
        if name == "estimate_region_peak_memory":
            first, last = map(int, window or (0, len(self._data["ORDER"]) - 1))
            windows, expected = f"[({first}, {last})]", f'{{"windows": [max(highs[{first}:{last + 1}])]}}'
        else:
            figures = '"steps": highs' if name == "estimate_peak_memory" else '"timeline": timeline'
            windows, expected = "None", f'{{"peak": max(highs, default=0), {figures}}}'
        return self._with_case(
            f"timeline = {self._naive('ORDER')}\n"
            "highs = [high for high, _ in timeline]\n"
            "nodes = [case.graph.scheduler.name_to_fused_node[name] for name in ORDER]\n"
            f"got = {ESTIMATORS[name].__name__}(case, nodes, {windows})\n"
            f'self.assertEqual(got, {expected}, "{name} is wrong")'
        )

    def parity(self) -> str:
        self._data["EXPECTED"] = self._evidence["expected_order"]
        message = '"the order differs from peakfuzz\'s own"'
        if len(self._methods) == 1:
            return self._each_pass(f"self.assertEqual(unpacked(CALL), EXPECTED, {message})")
        return f"{self._each_pass('')}\nself.assertEqual({_LAST_ORDER}, EXPECTED, {message})"

    def metamorphic(self) -> str:
        changes = {"repeat": "running again", "rename": "renaming", "scale": "scaling all sizes"}
        variant, other = self._evidence["variant"], "GRAPH"
        if variant != "repeat" and self._evidence.get("other_graph"):
            other = "GRAPH_2"
            self._data[other] = essentials(self._evidence["other_graph"])
        positions = f"[case.nodes.index(node) for node in {call_of(self._methods[-1])}]"
        check = f'self.assertEqual({positions}, first, "{changes[variant]} changes the order")'
        again = self._with_case(check, other, self._evidence.get("other_settings"))
        if variant == "repeat":
            again = f"for _ in range(100):\n{_indent(again)}"
        return f"{self._with_case(f'first = {positions}')}\n{again}"

    def survival(self) -> str:
        if self._methods == ["estimate"]:
            self._data["ORDER"] = self._evidence.get("order") or [node["name"] for node in self._graph["nodes"]]
            lines = [
                "nodes = [case.graph.scheduler.name_to_fused_node[name] for name in ORDER]",
                "windows = [(first, last) for last in range(len(nodes))[:50] for first in range(last + 1)]",
            ]
            lines += [f"{f.__name__}(case, nodes, windows)" for n, f in ESTIMATORS.items() if hasattr(memory, n)]
            lines += [f"{f.__name__}(case)" for n, f in VALIDATORS.items() if hasattr(memory, n)]
            run = self._with_case("\n".join(lines))
        else:
            run = self._each_pass("CALL" if len(self._methods) == 1 else "")
        seconds = float(self._evidence.get("seconds", 10)) if self._check == "timeout" else None
        return f"def run():\n{_indent(run)}\nself.assertIsNone(failure_of(run, {seconds}))"


def call_of(method: str) -> str:
    call = METHODS[method].call
    if call is _staging.call_comms:
        return f"comms.{method}(list(case.nodes))"
    if call is _staging.call_sort:
        return f"memory.{METHODS[method].function}(list(case.nodes))"
    return f'{call.__name__}(case, "{method}")'


_BODIES = {
    "permutation": Script.permutation,
    "dependency": Script.edge,
    "ordering": Script.edge,
    "collective-order": Script.edge,
    "drift": Script.drift,
    "prediction": Script.prediction,
    "budget": Script.budget,
    "pipeline-budget": Script.budget,
    "estimate": Script.estimate,
    "parity": Script.parity,
    "metamorphic": Script.metamorphic,
    "crash": Script.survival,
    "timeout": Script.survival,
}
