"""The scripts of the `program` and `metadata` suites fail on evidence of a fault, and pass without one."""

import tempfile
import unittest

from support import COUNTS_OUTPUTS, IMPORTS, run_script

# isort: split
# Importing `support` puts the package on the path.
from peakfuzz.confirm._driver import preload
from peakfuzz.confirm._job import Job
from peakfuzz.metadata import _repro as metadata_repro
from peakfuzz.program import _confirm as program_confirm
from peakfuzz.program import _repro as program_repro


def step(reads, name, kind="compute"):
    return {"kind": kind, "reads": reads.split(), "results": [{"name": name, "elements": 4}]}


# `c` reuses the storage of `a`. Nothing orders the last operation.
PROGRAM = {
    "inputs": [{"name": "x", "elements": 4}],
    "operations": [step("x", "a"), step("a", "b"), step("b", "c"), step("x", "d", "fallback")],
    "outputs": ["c", "d"],
}
LAYOUT = {"dtype": "float32", "device": "cpu", "shape": [2], "strides": [1], "offset": 0}
GRAPH = [
    {"name": "x0", "kind": "placeholder", "args": [], "kwargs": LAYOUT | {"symbolic": False}},
    {"name": "n0", "kind": "call_function", "target": "aten.neg.default", "args": [{"node": "x0"}], "kwargs": {}},
    {"name": "output", "kind": "output", "args": [[{"node": "n0"}]], "kwargs": {}},
]
BROKEN_SCHEDULER = (
    IMPORTS + "def broken(self):\n    raise KeyError(1)\nscheduler.Scheduler.compute_last_usage = broken\n"
)


class ScriptTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        preload()

    def expect(self, script, fails):
        status, output = run_script(script)
        self.assertEqual((status, "FAILED (failures=1)" in output), (int(fails), fails), output)

    def test_programs(self):
        for check, evidence, fails in [
            ("wrong-value", {}, False),
            ("reuse-peak", {}, False),
            ("estimate", {}, not COUNTS_OUTPUTS),  # Older releases leave the outputs out of their estimate.
            ("crash", {}, False),
            ("ordering", {"earlier": 0, "later": 2}, False),
            ("ordering", {"earlier": 0, "later": 3}, True),
            ("leak", {"tensor": "b"}, False),
            ("leak", {"tensor": "d"}, True),
            ("drift", {"tensor": "b", "expected": [-1]}, False),
            ("drift", {"tensor": "c", "expected": [-1]}, True),
            ("partition", {"operation": 0, "inside": True}, False),
            ("partition", {"operation": 0, "inside": False}, True),
        ]:
            with self.subTest(check=check, evidence=evidence):
                self.expect(program_repro.script({"check": check, "program": PROGRAM, "evidence": evidence}, []), fails)

    def test_a_crash_is_confirmed_by_its_evidence_and_not_by_the_finding(self):
        stored = {"check": "crash", "method": "compile", "symptom": "any words", "evidence": {"error": "any words"}}
        failure = {"same": True, "evidence": {"exception": "KeyError", "frame": "fix.py:broken"}}
        with tempfile.TemporaryDirectory() as scratch:
            request = {
                "finding": stored,
                "cases": {"case.json": PROGRAM},
                "scratch": scratch,
                "seconds": 600,
                "trust": False,
            }
            result = program_confirm.confirm(Job(request, [BROKEN_SCHEDULER], lambda _: {"failures": [failure]}))
        self.assertTrue(result.confirmed, result.why)

    def test_metadata(self):
        tensor = LAYOUT | {"fx_storage": "n0"}
        for method, evidence, fails in [
            ("propagate", {"fx_node": "n0", "expected": [tensor]}, False),
            ("propagate", {"fx_node": "n0", "expected": [tensor | {"offset": 1}]}, True),
            ("propagate", {"fx_node": "n0", "expected": [tensor | {"fx_storage": "x0"}]}, True),
            ("propagate", {"error": "it declined"}, False),
            ("is_node_realized", {"question": {"node": "n0"}, "expected": 1}, False),
            ("count_flops_fx", {"question": {"node": "n0"}, "expected": 0}, False),
            ("count_flops_fx", {"question": {"node": "n0"}, "expected": 5}, True),
        ]:
            request = {"method": method, "check": "parity", "graph": GRAPH, "questions": [], "evidence": evidence}
            with self.subTest(method=method, evidence=evidence):
                self.expect(metadata_repro.script(request, []), fails)
