"""`diagnose` on real scripts, and the orders that captures record."""

import json
import subprocess
import sys

from support import BAD_INPUT, CANNOT_RUN, CLEAN, FINDINGS, PROGRAMS, ROOT, CommandTest, graph, node, torch_python

SCRIPT = PROGRAMS / "miscompiled.py"


class DiagnosingTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.environment |= {"TORCHINDUCTOR_COMPILE_THREADS": "1", "PYTHONDONTWRITEBYTECODE": "1"}
        self.environment["TORCHINDUCTOR_CACHE_DIR"] = str(self.folder / "cache")
        self.python = torch_python("2.14.1")

    def alone(self, *arguments):
        return subprocess.run(
            [self.python, *arguments], env=self.environment, cwd=self.folder, capture_output=True, text=True
        )


class SoundScriptTest(DiagnosingTest):
    def test_it_comes_out_clean_and_keeps_its_results_and_files(self):
        result = self.peakfuzz("diagnose", "--out", "o", "--", self.python, SCRIPT, "watched.txt", "sound")
        plain = self.alone(SCRIPT, "plain.txt", "sound").stdout
        self.assertRegex(plain, r"^\S+ \[.*\] 0\.\d+\n$")
        self.assertTrue(result.stdout.startswith(plain), result.stdout)
        self.assertEqual(
            [(self.folder / name).read_text() for name in ("watched.txt", "plain.txt")], ["remembered\n"] * 2
        )
        summary = self.read("o/summary.json")
        [facts] = summary["graphs"]
        self.assertEqual((facts["verdict"], facts["trains"]), ("as eager", True))
        self.assertGreater(facts["memory"]["compiled"], 0)
        self.assertEqual([entry["phase"] for entry in facts["compiles"]], ["forward", "backward"])
        self.assertIn("without the 1 that draw", summary["not_tested"][0]["why"])
        self.assertTrue((self.folder / "o/index.html").exists())


class FaultyScriptTest(DiagnosingTest):
    def test_a_wrong_value_and_a_crash_are_traced_and_shrunk(self):
        command = "diagnose", "--json", "--", self.python, SCRIPT, "log.txt", "shifted", "raises"
        summary = json.loads(self.peakfuzz(*command, expect=FINDINGS).stdout)
        wrong, crash = summary["findings"]
        self.assertEqual(
            (wrong["check"], wrong["method"], wrong["nodes"]), ("wrong-value", "reinplace_inplaceable_ops", 4)
        )
        folder = self.folder / wrong["path"]
        report = (folder / "report.txt").read_text()
        self.assertRegex(report, r"miscompiled.py:\d+ +history\[2:\] = older")
        self.assertIn("the whole graph was right", report)
        self.assertRegex(report, r"of your model, of \d+ operations: (history|result \d) differs")
        self.assertEqual(wrong["bug"], "write-reads-its-target")
        self.assertNotIn("scaled", report)
        self.assertFalse([path for path in folder.iterdir() if "9876" in path.read_text()])
        self.assertEqual(self.alone(folder / "repro.py").returncode, 1)

        self.assertEqual((crash["check"], crash["method"], crash["nodes"]), ("crash", "post_grad_custom_post_pass", 1))
        self.assertEqual(
            (summary["script_exit_code"], crash["symptom"]), (1, "raises KeyError in miscompiled.py:refuse")
        )
        self.refused("replay", crash["path"], naming=["peakfuzz diagnose"])


class OlderReleaseTest(DiagnosingTest):
    def test_its_graphs_are_compared_too(self):
        self.peakfuzz("diagnose", "--out", "o", "--", torch_python("2.9.1"), SCRIPT, "log.txt", "plain")
        self.assertEqual([facts["verdict"] for facts in self.read("o/summary.json")["graphs"]], ["as eager"])


class CapturedEffectTest(DiagnosingTest):
    def test_a_gather_that_passes_a_cond_is_seen_in_a_real_compile(self):
        self.peakfuzz("capture", "--out", "c", "--", self.python, SCRIPT, "log.txt", "gathers")
        [hazard] = self.json("check", "c", "--method", "bfs")["hazards"]
        self.assertEqual(
            (hazard["method"], hazard["symptom"]),
            ("simple_overlap", "a conditional with collectives changes its place"),
        )


class WithoutTorchTest(CommandTest):
    def test_a_script_that_fails_or_compiles_nothing_proves_nothing(self):
        for code, words in [("pass", "ran no compiled graph"), ("raise SystemExit(7)", "status 7")]:
            self.refused("diagnose", "--", sys.executable, "-c", code, naming=[words], expect=CANNOT_RUN)
        self.refused("diagnose", naming=["COMMAND"])

    def test_the_first_version_of_an_excerpt_is_known(self):
        self.refused("check", ROOT / "tests/fixtures/excerpt-v1.json", naming=["repro.py"], expect=BAD_INPUT)


class RecordedOrderTest(CommandTest):
    def capture(self, unfused, fused, order, **facts):
        """The nodes before and after fusion, and the order that the one pass gave."""
        (self.folder / "c/rank0/000-inference").mkdir(parents=True, exist_ok=True)
        self.write("c/rank0/000-inference/pre_fusion.json", graph(*unfused))
        self.write("c/rank0/000-inference/post_fusion.json", graph(*fused))
        old = self.read(ROOT / "tests/fixtures/v1/capture/rank0/000-inference/compile.json")
        passes = [{"method": "reorder_for_peak_memory", "order": order.split()}]
        new = {"passes": passes, "order": order.split(), "collectives": [], "storage_orders": [], "world_size": 1}
        self.write("c/rank0/000-inference/compile.json", old | new | facts)

    def faults(self, expect=FINDINGS):
        summary = self.json("check", "c", "--method", "bfs", expect=expect)
        return [(entry["check"], entry["method"]) for entry in summary["findings"] + summary["hazards"]]

    def test_the_stage_that_loses_an_edge_is_at_fault(self):
        free, guarded = [node("op0"), node("op1")], [node("op0"), node("op1", after=["op0"])]
        self.capture(guarded, guarded, "op0 op1")
        self.assertEqual(self.faults(CLEAN), [])
        self.capture(guarded, guarded, "op1 op0")
        self.assertEqual(self.faults(), [("ordering", "reorder_for_peak_memory")])
        self.capture(guarded, free, "op1 op0")
        self.assertEqual(self.faults(), [("ordering", "fusion")])
        self.capture(free, free, "op1 op0", storage_orders=[{"earlier": "op0", "later": "op1", "through": "x"}])
        self.assertEqual(self.faults(), [("ordering", "compute_dependencies")])
        [finding] = self.read("peakfuzz-out/summary.json")["findings"]
        self.peakfuzz("replay", f"peakfuzz-out/{finding['path']}", expect=FINDINGS)
        self.capture(free, free, "op1 op0")
        self.peakfuzz("replay", f"peakfuzz-out/{finding['path']}")

    def test_draws_keep_their_order_and_a_conditional_is_a_hazard(self):
        draws = [node("op0", effect="random"), node("op1", effect="random")]
        self.capture(draws, draws, "op1 op0")
        self.assertEqual(self.faults(), [("ordering", "reorder_for_peak_memory")])
        nodes = [node("op0", effect="conditional"), node("op1", kind="sync_collective")]
        self.capture(nodes, nodes, "op1 op0")
        self.assertEqual(self.faults(CLEAN), [("ordering", "reorder_for_peak_memory")])

    def test_estimate_names_the_stage_that_raises_the_peak(self):
        nodes = [node("op0", size=100), node("op1", "op0"), node("op2", size=100), node("op3", "op2")]
        nodes[0]["origin"] = {"module": "first"}
        for order, reuses, peaks, rise in [
            ("op0 op2 op1 op3", {}, [101, 101, 201, 201], {"name": "reorder_for_peak_memory", "bytes": 100}),
            ("op0 op1 op2 op3", {"op3": "op1"}, [101, 101, 101, 101], None),
        ]:
            self.capture(nodes, nodes, order, reuses=reuses)
            [facts] = self.json("estimate", "c")["compiles"]
            self.assertEqual(([stage["bytes"] for stage in facts["estimates"]], facts["largest_rise"]), (peaks, rise))
            self.assertIn({"name": "first", "bytes": 100}, facts["alive"])
