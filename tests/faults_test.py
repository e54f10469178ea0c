"""Planted faults are found, minimized, told apart and replayed."""

from support import CLEAN, FINDINGS, RAISE, SINK, CommandTest, kinds, of_check

GEMM, TUPLE = "passed-gemm-never-frees", "passed-tuple-never-frees"


class PlantedFaultTest(CommandTest):
    def find(self, fault):
        """A small finding of the fault's own check. Most need few cases, so the longer runs are seldom made."""
        flags = ("--suite", fault["suite"], "--plant", fault["name"], "--method", fault["method"])
        seen = []
        for engine, runs in (("random", 500), ("random", 5000), ("libfuzzer", 5000), ("libfuzzer", 100_000)):
            summary = self.fuzz(*flags, "--engine", engine, "--out", fault["name"], runs=runs, expect=None)
            for finding in of_check(summary, fault["check"]):
                if finding["nodes"] <= 8:
                    return finding
            seen += [(finding["check"], finding["nodes"]) for finding in summary["findings"]]
        self.fail(f"no {fault['check']} finding of at most 8 nodes, only {seen}")

    def test_each_is_found_by_its_check_and_replays(self):
        for fault in self.json("list", "faults"):
            with self.subTest(fault["name"]):
                finding = self.find(fault)
                again = self.json("replay", finding["path"], expect=FINDINGS)
                self.assertEqual(kinds(again["findings"]), {(fault["method"], fault["check"])})
                self.assertEqual(self.json("replay", finding["path"], "--target", "native")["findings"], [])

    def test_guidance_finds_a_rare_fault_that_as_many_random_cases_miss(self):
        flags = ("--plant", "handover-counter-wraps", "--fail-fast")
        self.fuzz(*flags, "--engine", "random", runs=3000, expect=CLEAN)
        self.fuzz(*flags, "--engine", "libfuzzer", runs=3000, expect=FINDINGS)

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
