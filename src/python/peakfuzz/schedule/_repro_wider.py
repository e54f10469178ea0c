"""Internal: `repro.py` for ranks, for cost, and for the methods that stage a graph in their own way."""

from __future__ import annotations

from peakfuzz._suite import Json
from peakfuzz.schedule._methods import METHODS, OWN_STAGING
from peakfuzz.schedule._repro import Script, call_of, essentials


def script_for(request: Json, patches: list[str], has_closures: bool) -> str:
    wider = request["check"] in ("rank-divergence", "cost") or OWN_STAGING.keys() & request["method"].split("+")
    return (WiderScript if wider else Script)(request, patches, has_closures).text()


class WiderScript(Script):
    def _needs_furnishing(self) -> bool:
        return True

    def _body(self) -> str:
        if self._check == "rank-divergence":
            return self._ranks()
        if self._check == "cost":
            return self._cost()
        if len(self._methods) > 1:
            self._data["ALLOWED"] = self._evidence["allowed"]
            timeline = self._naive('[node["name"] for node in graph["nodes"]]')
            return f"{self._passes('GRAPH')}\nself.assertLessEqual(max(high for high, _ in {timeline}), ALLOWED)"
        run = f"{self._prepared(self._methods[0], 'GRAPH')}()"
        if self._check in ("crash", "timeout"):
            seconds = float(self._evidence.get("seconds", 10)) if self._check == "timeout" else None
            return f"self.assertIsNone(failure_of(lambda: {run}, {seconds}))"
        return f"result = {run}\n{self._assertion(run)}"

    def _assertion(self, run: str) -> str:
        start, truth = '[node["name"] for node in GRAPH["nodes"]]', 'result["order"]'
        if self._check == "permutation":
            return f'self.assertCountEqual(result["order"], {start}, "a node is lost, repeated or made up")'
        if self._check == "metamorphic":
            return f'for _ in range(100):\n    self.assertEqual({run}, result, "running again changes the order")'
        if self._check == "budget":
            self._data["ALLOWED"] = self._evidence["allowed"]
            peak = f'fused_peak({self._naive(truth)}, result.get("fused", []))'
            return f'self.assertLessEqual({peak}, ALLOWED, "the peak is over the budget")'
        if self._evidence.get("estimator") == "baseline":
            peak = f"max(high for high, _ in {self._naive(start)})"
            return f'self.assertEqual(result["baseline"], {peak}, "the baseline is not the starting peak")'
        if self._check in ("drift", "estimate"):
            figures = "tracked" if self._check == "drift" else "profile"
            return f'self.assertEqual(result["{figures}"], {self._naive(truth)}, "the memory is wrong in some step")'
        self._data |= {"EARLIER": self._evidence["earlier"], "LATER": self._evidence["later"]}
        return (
            'earlier, later = result["order"].index(EARLIER), result["order"].index(LATER)\n'
            'together = any(first <= earlier and later <= last for first, last in result.get("fused", []))\n'
            'self.assertTrue(earlier < later and not together, f"{LATER} does not run after {EARLIER}")'
        )

    def _prepared(self, method: str, graph: str) -> str:
        own = OWN_STAGING[method]
        return f"{own.prepare.__name__}({graph}, {float(self._settings.get(own.budget, own.default_budget))})"

    def _passes(self, source: str) -> str:
        """Leaves `graph` in the order that all the stages give it."""
        lines = [f"graph = {source}"]
        for method in self._methods:
            if method in METHODS:
                step = f"graph = in_order(graph, unpacked({call_of(method)}))"
                lines.append(self._with_case(step, "graph", source=source))
            else:
                lines.append(f'graph = in_order(graph, {self._prepared(method, "graph")}()["order"])')
        return "\n".join(lines)

    def _both_graphs(self) -> None:
        self._data["GRAPH"], self._data["GRAPH_2"] = map(essentials, self._evidence["graphs"])

    def _ranks(self) -> str:
        self._both_graphs()
        issued = f"collectives(graph, by_group={self._evidence['type'] == 'order'})"
        return (
            f"# GRAPH and GRAPH_2 are one program, as two ranks see it.\n{self._passes('GRAPH')}\nfirst = {issued}\n"
            f"{self._passes('GRAPH_2')}\n"
            f'self.assertEqual({issued}, first, "the ranks issue their collectives in different orders")'
        )

    def _cost(self) -> str:
        self._both_graphs()
        method, lines = self._methods[0], ["steps = []"]
        for graph in ("GRAPH", "GRAPH_2"):
            run = f"lambda: {call_of(method)}" if method in METHODS else self._prepared(method, graph)
            count = f"steps.append(count_steps({run})[1])"
            lines.append(self._with_case(count, graph) if method in METHODS else count)
        message = 'f"twice the nodes take the lines run from {steps[0]} to {steps[1]}"'
        limit = f"steps[0] * 2 ** {float(self._evidence['steep'])}"
        return "\n".join([*lines, f"self.assertLess(steps[1], {limit}, {message})"])
