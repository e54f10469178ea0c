"""Without --suite, a search runs every suite that its target has."""

from compile_support import CompileTest, on
from support import FINDINGS, CommandTest

NATIVE = ("schedule", "program", "metadata")


class SeveralSuitesTest(CommandTest):
    def by_suite(self, *flags):
        return self.json("fuzz", "--runs", 90, "--seed", 1, *flags)["cases_by_suite"]

    def test_the_cases_are_divided_unless_a_flag_implies_a_suite(self):
        self.assertEqual(self.by_suite(), dict.fromkeys(NATIVE, 30))
        self.assertEqual(self.read("peakfuzz-out/summary.json")["cases"], 90)
        self.assertTrue((self.folder / "peakfuzz-out/index.html").exists())
        self.assertEqual(self.by_suite("--suite", "metadata", "--suite", "program"), {"metadata": 45, "program": 45})
        self.assertEqual(self.by_suite("--method", "dfs"), {"schedule": 90})
        self.assertEqual(self.by_suite("--method", "incremental_update"), {"metadata": 90})

    def test_a_run_replaces_only_those_of_suites_that_it_ran(self):
        self.fuzz("--suite", "metadata", "--plant", "undo-missed", runs=300)
        self.by_suite("--suite", "schedule,program")
        self.peakfuzz("merge", "peakfuzz-out", "--out", "first", expect=FINDINGS)
        self.by_suite()
        self.assertEqual(self.json("merge", "peakfuzz-out", "--out", "second")["cases"], 90)

    def test_shards_merge_into_one_run_and_a_missing_one_is_missed(self):
        for shard in (0, 1):
            self.by_suite("--shard", f"{shard}/2", "--out", f"shards/{shard}")
        self.assertEqual(self.json("merge", "shards", "--out", "all")["cases_by_suite"], dict.fromkeys(NATIVE, 30))
        self.assertIn("seed 1 of metadata", self.peakfuzz("merge", "shards/0", "--out", "half", expect=3).stderr)

    def test_the_result_comes_first_and_counters_only_on_request(self):
        flags = ("fuzz", "--plant", "isolated-node-lost", "--method", "dfs", "--runs", 300, "--seed", 1)
        plain = self.peakfuzz(*flags, expect=FINDINGS).stdout
        self.assertRegex(plain, r"(?s)^1 bug in native.*wrong-value +permutation in dfs +new .*The page is \S+\n$")
        self.assertNotIn("Checks applied", plain)
        self.assertIn("Checks applied", self.peakfuzz(*flags, "--verbose", expect=FINDINGS).stdout)


class OnPyTorchTest(CompileTest):
    def test_all_four_run_and_each_finding_has_its_bug_and_harm(self):
        summary = self.json("fuzz", *on(), "--runs", 150, "--seed", 1, "--jobs", 1, "--known", "stock")
        self.assertEqual(list(summary["cases_by_suite"]), [*NATIVE, "compile"])
        harms = {(finding["bug"], finding["harm"]) for finding in summary["findings"]}
        self.assertLessEqual({("value-guards-ignored", "wrong-value"), ("stale-group-peak", "bookkeeping")}, harms)
        self.assertNotIn(None, dict(harms))
