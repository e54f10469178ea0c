"""Collectives in the compile suite: simulated ranks find a fault, and two real ones confirm it."""

import subprocess

from compile_support import CompileTest, on
from support import CLEAN, FINDINGS, PATIENCE, RAISE, ROOT, kinds, torch_python

CASES = ROOT / "tests/fixtures/collectives"
HONOUR_EVERY_EDGE = "from torch._inductor import comms\ncomms._is_fake_dep = lambda dep: False\n"


class RaceTest(CompileTest):
    def test_a_write_above_a_read_shows_on_real_ranks_until_it_is_mended(self):
        summary = self.json("replay", CASES / "write-lifted-above-read.json", *on(), expect=FINDINGS)
        self.assertEqual(kinds(summary["findings"]), {(RAISE, "wrong-value")})
        summary = self.json("check", CASES / "write-before-the-wait.json", *on(), "--jobs", 1, expect=FINDINGS)
        (finding,) = summary["findings"]
        self.assertEqual((finding["method"], finding["check"]), ("reinplace_inplaceable_ops", "wrong-value"))
        alone = subprocess.run(
            [torch_python("2.14.1"), "-I", self.folder / finding["path"] / "repro.py"],
            capture_output=True,
            env=self.environment,
            text=True,
            timeout=PATIENCE,
        )
        self.assertEqual(alone.returncode, 1)
        self.assertRegex(alone.stderr, r"On rank \d of two: t\d should be")

        patch = self.write("fix.py", HONOUR_EVERY_EDGE)
        self.peakfuzz("replay", CASES / "write-lifted-above-read.json", *on(), "--patch", patch, expect=CLEAN)

    def test_an_older_release_buckets_unlike_collectives(self):
        case = CASES / "bucket-mixes-kinds.json"
        summary = self.json("replay", case, *on("2.10.0"), expect=FINDINGS)
        self.assertEqual({finding["method"] for finding in summary["findings"]}, {"overlap_scheduling"})


class OrderTest(CompileTest):
    def test_a_gather_that_passes_a_cond_is_a_hazard_while_the_ranks_agree(self):
        summary = self.json("replay", CASES / "gather-passes-a-cond.json", *on(), expect=CLEAN)
        self.assertEqual(kinds(summary["hazards"]), {("simple_overlap", "rank-divergence")})

    def test_and_a_finding_where_their_sizes_differ(self):
        summary = self.json("replay", CASES / "gather-passes-a-cond-on-one-rank.json", *on(), expect=FINDINGS)
        self.assertEqual(kinds(summary["findings"]), {("simple_overlap", "rank-divergence")})


class SettingsTest(CompileTest):
    def test_set_turns_a_pass_on_and_the_summary_counts_its_changes(self):
        flags = ("--set", "collective_bucketing=true", "--family", "data-parallel", "--method", "overlap_scheduling")
        summary = self.fuzz("--suite", "compile", *on(), *flags, runs=3, expect=CLEAN)
        self.assertEqual(summary["counts"]["changes"]["overlap_scheduling"], 3)
        self.assertEqual(summary["counts"]["checks"]["rank-divergence"], 3)
        self.assertIn("combo_kernels", [gap["what"] for gap in summary["not_tested"]])

    def test_what_cannot_be_set(self):
        fuzz = ("fuzz", "--suite", "compile", "--jobs", 1)
        self.refused(*fuzz, "--set", "bucket_all_gathers_fx=some", naming=["bucket_all_gathers_fx", "only_fsdp"])
        self.refused(*fuzz, "--favor", "mul,nothing", naming=["--favor", "nothing"])
        self.refused(*fuzz, *on("2.9.1"), "--set", "dedup_reduce_scatters=true", naming=["2.9.1", "dedup_reduce"])
