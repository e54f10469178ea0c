"""Planted faults are found, minimized, told apart and replayed."""

import json
import re
import subprocess

import pytest

from support import BINARY, FINDINGS, RAISE, ROOT, SINK, CommandTest, kinds, of_check, sharded_graph

GEMM, TUPLE = "passed-gemm-never-frees", "passed-tuple-never-frees"
FAULTS = {fault["name"]: fault for fault in json.loads(subprocess.check_output([BINARY, "list", "faults", "--json"]))}
# The names that users' known files hold. If a test here misses one, add a renaming to src/suites/stored_causes.cc.
RELEASED = ROOT / "tests/fixtures/v1/known-planted.json"

# A fault must show within this many random cases.
BUDGET, RARE_BUDGET = 2000, 60_000
# Fewer than one random case in a thousand shows one of these.
RARE_MOVES = [
    "front-handover-counts-twice",
    "handover-counter-wraps",
    "passed-sync-never-frees",
    "short-group-array",
    "short-handover-array",
]
IN_THE_TRACKER = [
    name
    for name, fault in FAULTS.items()
    if fault["method"] in (RAISE, SINK, "simple_overlap") and fault["check"] in ("drift", "prediction", "budget")
]
RARE = [*RARE_MOVES, "later-results-ignored", "overlap-hides-inputs"]


@pytest.fixture
def commands():
    """The helpers of CommandTest for a plain function, since pytest can't parametrize a unittest method."""
    helpers = CommandTest()
    helpers.setUp()
    yield helpers
    helpers.doCleanups()


def planting(name):
    return "--suite", FAULTS[name]["suite"], "--plant", name, "--method", FAULTS[name]["method"]


def among_2000_nodes(case):
    """Puts a model after the case's nodes. It has no bytes, so that it changes no budget."""
    model = json.loads(
        re.sub(r'"(x|w\d+|b\d+|op\d+)"', r'"model_\1"', json.dumps(sharded_graph(2000 - len(case["nodes"]))))
    )
    for buffer in model["inputs"] + [output for spec in model["nodes"] for output in spec["outputs"]]:
        buffer.pop("size", None)
    return case | {key: case.get(key, []) + model[key] for key in ("inputs", "nodes", "outputs")}


@pytest.mark.parametrize("name", FAULTS)
def test_a_planted_fault_is_found_by_its_check_minimized_and_replayed(commands, name):
    method, check = FAULTS[name]["method"], FAULTS[name]["check"]
    summary = commands.fuzz(*planting(name), runs=RARE_BUDGET if name in RARE else BUDGET)
    assert (method, check) in kinds(summary["findings"])
    finding = min(of_check(summary, check), key=lambda finding: finding["nodes"])
    assert finding["nodes"] <= 8
    assert kinds(commands.json("replay", finding["path"], expect=FINDINGS)["findings"]) == {(method, check)}
    assert commands.json("replay", finding["path"], "--target", "native")["findings"] == []
    if name in IN_THE_TRACKER:
        large = commands.write("large.json", among_2000_nodes(commands.read(finding["path"], "case.json")))
        summary = commands.json("replay", large, "--plant", name, "--method", method, expect=FINDINGS)
        assert (method, check, 2000) in {(f["method"], f["check"], f["nodes"]) for f in summary["findings"]}


@pytest.mark.parametrize("entry", json.loads(RELEASED.read_bytes())["entries"], ids=lambda entry: entry["note"])
def test_a_released_known_entry_still_matches_its_own_case(commands, entry):
    known = commands.write("known.json", {"format": "peakfuzz.known", "version": 1, "entries": [entry]})
    flags = ("--plant", entry["note"], "--method", entry["method"], "--known", known)
    summary = commands.json("check", commands.write("case.json", entry["case"]), *flags, expect=None)
    assert any(finding["known"] for finding in summary["findings"])


@pytest.mark.parametrize("name", RARE_MOVES)
def test_guidance_finds_a_rare_move_on_a_quarter_of_the_budget(commands, name):
    summary = commands.fuzz(*planting(name), "--engine", "libfuzzer", "--fail-fast", runs=RARE_BUDGET // 4)
    assert {method for method, _ in kinds(summary["findings"])} == {FAULTS[name]["method"]}


class PlantTest(CommandTest):
    def test_a_fault_chooses_its_suite(self):
        summary = self.fuzz("--plant", "input-writes-dead", runs=200)
        self.assertEqual({finding["suite"] for finding in summary["findings"]}, {"program"})


class GroupingTest(CommandTest):
    def drifts(self, *faults):
        plants = [word for fault in faults for word in ("--plant", fault)]
        return of_check(self.fuzz(*plants, "--method", RAISE, runs=5000), "drift")

    def test_one_cause_is_one_finding_with_a_count(self):
        for fault in (GEMM, TUPLE):
            with self.subTest(fault):
                (finding,) = self.drifts(fault)
                self.assertGreater(finding["count"], 1)

    def test_two_causes_behind_one_method_and_check_are_two_findings(self):
        def shows(finding, fault):
            return self.peakfuzz("replay", finding["path"], "--plant", fault, expect=None).returncode == FINDINGS

        causes = [(shows(finding, GEMM), shows(finding, TUPLE)) for finding in self.drifts(GEMM, TUPLE)]
        self.assertCountEqual(causes, [(True, False), (False, True)])

    def test_a_narrower_cause_stays_with_the_broader_one(self):
        flags = ("--plant", "given-order-forgotten", "--method", "reorder_for_peak_memory")
        (finding,) = of_check(self.fuzz(*flags, runs=2000, seed=3), "budget")
        folder = self.folder / finding["path"]
        self.assertIn("narrower-1.json", (folder / "report.txt").read_text())
        self.peakfuzz("replay", folder / "narrower-1.json", *flags, expect=FINDINGS)

    def test_a_report_shows_the_moves_before_the_failing_one(self):
        (finding,) = of_check(self.fuzz("--plant", "last-user-stale", "--method", SINK, runs=400), "drift")
        self.assertRegex((self.folder / finding["path"] / "report.txt").read_text(), r"The moves before.*\n +1 +taken")

    def test_a_drift_report_shows_the_move(self):
        (finding,) = self.drifts(GEMM)
        report = (self.folder / finding["path"] / "report.txt").read_text().lower()
        for word in ("candidate", "group", "peak", "tracked", "re-estimat"):
            self.assertIn(word, report)
