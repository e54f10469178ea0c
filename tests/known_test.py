"""A known file keeps a run green on the faults that it lists, and on no others."""

from support import CLEAN, EXAMPLE, FINDINGS, RAISE, CommandTest, kinds

OLD = ("--method", RAISE, "--plant", "passed-gemm-never-frees")
NEW = ("--plant", "passed-tuple-never-frees")


class KnownFileTest(CommandTest):
    def record(self, *flags, runs=10_000):
        self.fuzz(*flags, "--write-known", "known.json", runs=runs, expect=None)
        return self.read("known.json")

    def test_other_seeds_are_green(self):
        self.record(*OLD, runs=20_000)
        for seed in (2, 3):
            summary = self.fuzz(*OLD, "--known", "known.json", runs=3000, seed=seed, expect=CLEAN)
            self.assertEqual({finding["known"] for finding in summary["findings"]}, {True})
            self.assertEqual(summary["stale_known"], [])

    def test_a_new_drift_in_a_method_that_already_drifts_is_red(self):
        self.record(*OLD)
        findings = self.fuzz(*OLD, *NEW, "--known", "known.json", runs=3000, seed=2, expect=FINDINGS)["findings"]
        for known in (True, False):
            self.assertIn((RAISE, "drift"), kinds(finding for finding in findings if finding["known"] == known))

    def test_an_entry_that_no_longer_reproduces_is_reported(self):
        entries = self.record(*OLD, runs=2000)["entries"]
        summary = self.fuzz("--method", RAISE, "--known", "known.json", runs=100, expect=CLEAN)
        self.assertCountEqual([stale["note"] for stale in summary["stale_known"]], [entry["note"] for entry in entries])

    def test_an_entry_that_a_short_run_misses_is_not_stale(self):
        self.record(*OLD, runs=2000)
        summary = self.json("check", self.write("g.json", EXAMPLE), *OLD, "--known", "known.json")
        self.assertEqual(summary["stale_known"], [])

    def test_an_entry_with_a_misspelt_condition_is_not_called_mended(self):
        known = self.record(*OLD, runs=2000)
        for entry in known["entries"]:
            entry["conditions"] = ["no such condition"]
        summary = self.fuzz(*OLD, "--known", self.write("known.json", known), runs=2000)
        self.assertEqual(summary["stale_known"], [])
        self.assertIn("shows under other conditions", " ".join(summary["remarks"]))

    def test_notes_survive_rewriting(self):
        known = self.record(*OLD, runs=2000)
        for number, entry in enumerate(known["entries"]):
            entry |= {"note": f"Reported as «{number}».", "owner": "compilers"}
        self.write("known.json", known)
        entries = self.record(*OLD, *NEW, runs=2000)["entries"]
        self.assertEqual(entries[: len(known["entries"])], known["entries"])
        self.assertGreater(len(entries), len(known["entries"]))

    def test_another_kind_of_file_is_neither_read_nor_overwritten(self):
        for flag in ("--known", "--write-known"):
            self.refused("fuzz", "--runs", 1, flag, self.write("g.json", EXAMPLE), naming=["g.json", "format"])
            self.assertEqual(self.read("g.json"), EXAMPLE)
