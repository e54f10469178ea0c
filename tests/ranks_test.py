"""Pipelines, ranks and cost, on the native target and on PyTorch."""

from support import CLEAN, FINDINGS, RAISE, ROOT, SINK, CommandTest, graph, kinds, node, of_check, torch_python

RECOMMENDED = f"{RAISE}+{SINK}+{RAISE}"
UNSAFE = ("reorder_iterative_unsafe_collectives_reorder", "sink_waits_iterative_unsafe_collectives_reorder")
SAFE = [word for name in UNSAFE for word in ("--set", f"{name}=false")]
ALIGN = "runtime_estimations_align_across_all_distributed_ranks"
V1 = ROOT / "tests/fixtures/v1"


def hazards(summary, check):
    return [hazard for hazard in summary["hazards"] if hazard["check"] == check]


class PipelineTest(CommandTest):
    def test_a_plain_run_has_pytorchs_two_pipelines(self):
        counts = self.fuzz(runs=1000, expect=CLEAN)["counts"]
        self.assertLessEqual({RECOMMENDED, "reorder_for_peak_memory+simple_overlap"}, counts["methods"].keys())
        self.assertGreater(counts["checks"]["pipeline-budget"], 0)

    def test_the_minimizer_drops_stages_and_the_report_has_each_peak(self):
        flags = ("--method", f"simple_overlap+{RECOMMENDED}+simple_overlap", "--fail-on", "pipeline-budget")
        findings = of_check(self.fuzz(*flags, runs=1000), "pipeline-budget")
        finding = min(findings, key=lambda finding: finding["method"].count("+"))
        self.assertEqual(finding["method"].count("+"), 1)
        evidence = self.read(finding["path"], "finding.json")["evidence"]
        self.assertEqual("+".join(stage["method"] for stage in evidence["stages"]), finding["method"])
        report = (self.folder / finding["path"] / "report.txt").read_text()
        for stage in evidence["stages"]:
            self.assertRegex(report, f"Peak after {stage['method']}: +{stage['peak']} B")
        self.peakfuzz("replay", finding["path"], expect=FINDINGS)

    def test_a_known_fault_stays_known_inside_a_pipeline(self):
        plant = ("--plant", "passed-gemm-never-frees")
        self.fuzz(*plant, "--method", RAISE, "--write-known", "known.json", runs=20_000)
        summary = self.fuzz(*plant, "--method", f"bfs+{RAISE}", "--known", "known.json", runs=2000, expect=CLEAN)
        self.assertIn((RAISE, "drift"), kinds(summary["findings"]))


class RanksTest(CommandTest):
    def test_a_divergence_ends_at_two_ranks_one_figure_and_its_remedy(self):
        findings = of_check(self.fuzz("--ranks", 5, "--method", RECOMMENDED, runs=1500), "rank-divergence")
        self.assertIn(RAISE, [finding["method"] for finding in findings])
        for finding in findings:
            evidence = self.read(finding["path"], "finding.json")["evidence"]
            self.assertEqual((evidence["ranks"], len(evidence["differences"])), ([0, 1], 1))
            self.assertRegex((self.folder / finding["path"] / "report.txt").read_text(), "step +rank 0 +rank 1")
            self.peakfuzz("replay", finding["path"], expect=FINDINGS)
            self.assertTrue(evidence["prevented_by"])
            for remedy in evidence["prevented_by"]:
                flags = [word for name, value in remedy.items() for word in ("--set", f"{name}={value}")]
                self.peakfuzz("replay", finding["path"], *flags)

    def test_safe_settings_are_clean(self):
        summary = self.fuzz("--ranks", 3, *SAFE, runs=3000, expect=CLEAN)
        self.assertEqual(hazards(summary, "rank-divergence"), [])
        self.assertGreater(summary["counts"]["checks"]["rank-divergence"], 10_000)

    def test_alignment_removes_only_what_running_times_cause(self):
        for aligned, causes in (("false", {"running times differ", "sizes differ"}), ("true", {"sizes differ"})):
            summary = self.fuzz("--ranks", 2, "--method", RAISE, "--set", f"{ALIGN}={aligned}", runs=5000)
            self.assertEqual({c for finding in summary["findings"] for c in finding["conditions"]}, causes)

    def test_groups_that_each_agree_can_still_deadlock(self):
        summary = self.fuzz("--plant", "groups-chained-apart", "--method", "dfs", runs=5000)
        symptoms = {finding["symptom"] for finding in of_check(summary, "rank-divergence")}
        self.assertEqual(symptoms, {"ranks deadlock across groups, though no setting allows it"})

    def test_a_stored_case_brings_its_ranks_and_a_plain_one_gets_them(self):
        flags = ("--method", RAISE)
        self.assertTrue(of_check(self.json("check", V1 / "ranks.json", *flags, expect=FINDINGS), "rank-divergence"))
        plain = self.read(V1, "ranks.json")
        del plain["inputs"][0]["other_sizes"], plain["nodes"][0]["other_runtimes_ns"]
        for spec in plain["nodes"]:
            spec["outputs"][0].pop("other_sizes", None)
        self.peakfuzz("check", self.write("plain.json", plain), *flags)
        summary = self.json("check", "plain.json", *flags, "--ranks", 16, expect=FINDINGS)
        self.peakfuzz("replay", of_check(summary, "rank-divergence")[0]["path"], expect=FINDINGS)

    def test_bad_input(self):
        self.refused("fuzz", "--ranks", 0, naming=["--ranks"])
        case = graph(node("A", outputs=[{"name": "a", "size": 1, "other_sizes": [-1]}]))
        self.refused("check", self.write("g.json", case), naming=['"A"', "other_sizes[0]"])
        self.refused("check", self.write("g.json", graph(node("A", effect="yell"))), naming=["effect", "yell"])


class CostTest(CommandTest):
    def test_the_native_methods_are_clean(self):
        summary = self.fuzz("--cost", runs=40, expect=CLEAN)
        self.assertGreater(summary["counts"]["checks"]["cost"], 0)

    def test_a_finding_is_a_motif_with_its_copies_beside_it(self):
        (finding,) = self.fuzz("--plant", "recursive-visit", "--method", "dfs", runs=50)["findings"]
        self.assertEqual(finding["nodes"], 1)
        copies = f"{finding['path']}/repeated.json"
        summary = self.json("replay", copies, "--plant", "recursive-visit", "--method", "dfs", expect=FINDINGS)
        self.assertEqual(kinds(summary["findings"]), {("dfs", "crash")})


class OriginTest(CommandTest):
    def test_it_survives_minimizing_and_shows_in_the_report(self):
        origin = {"module": "blocks.3.mlp", "op": "aten.add", "source": "/home/me/train.py:41", "code": "a + b"}
        case = graph(*(node(name, origin=origin) for name in "ABC"))
        flags = ("--method", "dfs", "--plant", "isolated-node-lost")
        (finding,) = self.json("check", self.write("g.json", case), *flags, expect=FINDINGS)["findings"]
        self.assertEqual([spec["origin"] for spec in self.read(finding["path"], "case.json")["nodes"]], [origin])
        self.assertIn("blocks.3.mlp aten.add (train.py:41)", (self.folder / finding["path"] / "report.txt").read_text())


class Torch214Test(CommandTest):
    def torch(self, *arguments, runs, expect):
        flags = ("--python", torch_python("2.14.1"), "--known", ROOT / "corpus/known/torch-2.14.1.json")
        summary = self.fuzz(*arguments, *flags, "--nodes", "2..12", runs=runs, expect=expect)
        self.assertEqual(summary["stale_known"], [])
        return summary

    def test_the_recommended_passes_diverge_only_with_the_unsafe_settings(self):
        flags = ("--method", RECOMMENDED, "--ranks", 2)
        findings = of_check(self.torch(*flags, runs=150, expect=CLEAN), "rank-divergence")
        self.assertEqual({finding["bug"] for finding in findings}, {"ranks-diverge-by-size"})
        self.assertLessEqual(min(finding["nodes"] for finding in findings), 8)
        self.peakfuzz("replay", findings[0]["path"], expect=FINDINGS)
        self.assertIn("Keeping rank-divergence", self.peakfuzz("minimize", findings[0]["path"], "-o", "m.json").stderr)
        summary = self.torch(*flags, *SAFE, runs=150, expect=CLEAN)
        self.assertGreater(summary["counts"]["checks"]["rank-divergence"], 30)

    def test_the_other_trackers_agree_with_the_oracle_in_every_step(self):
        summary = self.torch("--method", "overlap_scheduling", "--method", "combo_kernels", runs=100, expect=CLEAN)
        self.assertGreater(summary["counts"]["checks"]["drift"], 30)
        self.assertIn(("overlap_scheduling", "estimate"), kinds(summary["hazards"]))

    def test_each_entry_of_the_known_file_still_shows_on_its_own_case(self):
        known = ("--known", ROOT / "corpus/known/torch-2.14.1.json")
        summary = self.json("check", self.write("g.json", graph(node("A"))), "--python", torch_python("2.14.1"), *known)
        self.assertEqual(summary["stale_known"], [])
