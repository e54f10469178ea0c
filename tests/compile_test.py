"""The compile suite on installed releases. Each command takes many seconds, so a test checks several things."""

import json
import subprocess
import sys

from browser import PageTest
from compile_support import CompileTest, on
from support import BAD_INPUT, BINARY, CANNOT_RUN, CLEAN, FINDINGS, PATIENCE, ROOT, kinds, torch_python

sys.path.append(str(ROOT / "tools/experiments"))
from mutants_patches import PLANTED

FUNCTIONS = ROOT / "tests/fixtures/functions"
SCATTER = FUNCTIONS / "scatter-into-cleared-input.json"
REINPLACE = "reinplace_inplaceable_ops"
NO_REINPLACE = f"from torch._inductor.fx_passes import post_grad\npost_grad.{REINPLACE} = lambda *arguments: None\n"


def function(inputs, nodes, *outputs):
    return {"format": "peakfuzz.function", "version": 1, "inputs": inputs, "nodes": nodes, "outputs": outputs}


class FindingTest(CompileTest, PageTest):
    def test_from_a_case_to_a_script_a_page_and_a_fix(self):
        summary = self.json("check", SCATTER, *on(), expect=FINDINGS)
        self.assertEqual(kinds(summary["findings"]), {(REINPLACE, "wrong-value"), (REINPLACE, "aliasing")})
        (path,) = (finding["path"] for finding in summary["findings"] if finding["check"] == "wrong-value")
        script = self.folder / path / "repro.py"
        self.assertLess(len(script.read_text().splitlines()), 40)
        alone = subprocess.run(
            [torch_python("2.14.1"), "-I", script],
            capture_output=True,
            env=self.environment,
            text=True,
            timeout=PATIENCE,
        )
        self.assertEqual(alone.returncode, 1)
        self.assertIn("t0 should be", alone.stderr)

        self.peakfuzz("inspect", path, "--out", "page")
        page = self.open("page")
        self.assertIn("select_scatter", page.text(".program .line.read"))
        self.assertIn("zero_", page.text(".program .line.write"))
        self.assertEqual(set(page.texts(".values .differs")), {"0"})
        self.assertRegex(
            page.text(".blame"), rf"{REINPLACE}\s+.*reinplace\.py:\d+\s+Before it[^$]*select_scatter[^$]*After it"
        )

        self.peakfuzz("replay", path, "--patch", self.write("fix.py", NO_REINPLACE), expect=CLEAN)


class BlameTest(CompileTest):
    def test_each_fault_gets_its_check_and_its_stage(self):
        cases = sorted(set(FUNCTIONS.iterdir()) - {SCATTER})
        summary = self.json("check", *cases, ROOT / "tests/fixtures/v1/function.json", *on(), expect=FINDINGS)
        found = [
            (cases[f["first_seen_case"]].stem, (f["method"], f["check"]))
            for f in summary["findings"] + summary["hazards"]
        ]
        expected = {
            "cat-before-its-size": ("compute_dependencies", "crash"),
            "copy-back-fused": ("fusion", "wrong-value"),
            "foreach-gradient": ("aot_autograd", "wrong-value"),
            "fusion-raises-the-peak": ("fusion", "peak"),
            "input-sized-by-a-slice": ("reorder_for_peak_memory", "estimate"),
            "read-through-a-view": ("compute_dependencies", "wrong-value"),
            "write-in-a-loops-test": ("compute_dependencies", "wrong-value"),
        }
        self.assertCountEqual(found, expected.items())
        self.assertNotIn("skipped", summary["counts"])

    def test_the_fast_path_lists_the_inputs_as_dynamo_does(self):
        # Inputs are copied back in their order. In that of the signature, this function would be miscompiled.
        inputs = [{"name": "source", "shape": [4]}, {"name": "target", "shape": [4], "start": 50}]
        nodes = [{"op": "copy_", "reads": ["target", "source"]}, {"op": "add_scalar_", "reads": ["source"], "value": 1}]
        summary = self.json("replay", self.write("f.json", function(inputs, nodes)), *on(), expect=CLEAN)
        self.assertNotIn("skipped", summary["counts"])

    def test_what_the_compiler_bans_by_name_is_no_finding(self):
        outer = {"name": "a", "op": "as_strided", "reads": ["x"], "shape": [4], "strides": [1]}
        inner = outer | {"name": "b", "reads": ["a"], "shape": [2]}
        case = function([{"name": "x", "shape": [1, 4]}], [outer, inner, {"op": "neg_", "reads": ["b"]}])
        self.refused("replay", self.write("f.json", case), *on(), naming=["declines"], expect=CANNOT_RUN)

    def test_fusion_is_at_fault_for_an_edge_that_it_drops(self):
        nodes = [{"name": "sorted", "op": "sort", "reads": ["x"], "dim": 1}, {"op": "tril_", "reads": ["x"]}]
        case = self.write("f.json", function([{"name": "x", "shape": [4, 4]}], nodes, "sorted"))
        summary = self.json("replay", case, *on("2.9.1"), expect=FINDINGS)
        self.assertEqual(kinds(summary["findings"]), {("fusion", "wrong-value")})

    def test_an_exception_that_lowering_wraps_is_blamed_on_it(self):
        summary = self.json("replay", ROOT / "corpus/bugs/slice-start-resolved-late/case.json", *on(), expect=FINDINGS)
        self.assertEqual(kinds(summary["findings"]), {("lowering", "crash")})

    def test_on_the_oldest_release(self):
        summary = self.json("replay", SCATTER, *on("2.8.0"), expect=FINDINGS)
        self.assertIn((REINPLACE, "wrong-value"), kinds(summary["findings"]))


class PlantedTest(CompileTest):
    def assert_found(self, name, stage):
        case = ROOT / f"tests/fixtures/planted/{name}.json"
        summary = self.json(
            "replay", case, *on(), "--patch", self.write("slip.py", PLANTED[name].patch(name)), expect=FINDINGS
        )
        self.assertEqual({finding["method"] for finding in summary["findings"]}, {stage})

    def test_in_reinplace(self):
        self.assert_found("reinplace-misses-the-next-use", REINPLACE)

    def test_in_remove_noop_ops(self):
        self.assert_found("noop-joins-two-results", "remove_noop_ops")

    def test_in_the_edges(self):
        self.assert_found("no-edge-from-read-to-write", "compute_dependencies")

    def test_in_in_place_kernels(self):
        self.assert_found("in-place-despite-other-readers", "inplace_buffers")

    def test_in_lazy_reads(self):
        self.assert_found("first-lazy-read-stays-lazy", "lowering")

    def test_in_a_buckets_key(self):
        self.assert_found("bucket-key-lacks-the-dtype", "bucket_all_gathers")

    def test_in_its_test_for_dependencies(self):
        self.assert_found("bucket-takes-a-descendant", "bucket_all_reduce")

    def test_in_its_layout_on_the_second_rank(self):
        self.assert_found("bucket-ignores-its-rank", "bucket_all_gathers")

    def test_stock_passes_their_cases(self):
        self.peakfuzz("check", ROOT / "tests/fixtures/planted", *on(), "--jobs", 1, expect=CLEAN)


class CampaignTest(CompileTest):
    def test_diff_reports_only_what_the_patch_broke(self):
        name = "in-place-despite-other-readers"
        flags = ("--family", "kernels", "--nodes", "3..5", "--runs", 12, "--seed", 1, "--jobs", 1)
        patch = self.write("slip.py", PLANTED[name].patch(name))
        summary = self.json("diff", "--suite", "compile", *on(), "--patch", patch, *flags, expect=FINDINGS)
        self.assertEqual(
            ({finding["method"] for finding in summary["broke"]}, summary["fixed"]), ({"inplace_buffers"}, [])
        )

    def test_a_guided_search_on_an_older_release_keeps_a_corpus_and_reports_coverage(self):
        flags = ("--method", "memory_plan_reuse", "--engine", "libfuzzer", "--corpus", "corpus", "--coverage", "c.json")
        summary = self.fuzz("--suite", "compile", *on("2.9.1"), *flags, runs=25, expect=CLEAN)
        self.assertGreater(summary["counts"]["checks"]["wrong-value"], 15)
        self.assertGreater(len(list((self.folder / "corpus").glob("*.json"))), 3)
        self.assertLessEqual(
            {"reinplace.py", "scheduler.py"}, {row["file"] for row in self.read("c.json") if row["reached"]}
        )

    def test_without_a_compiler_the_fx_passes_are_still_tested(self):
        self.environment["CXX"] = "no-such-compiler"
        summary = self.json("replay", SCATTER, *on(), expect=FINDINGS)
        self.assertIn((REINPLACE, "wrong-value"), kinds(summary["findings"]))
        self.assertIn("lowering and all that follows it", [gap["what"] for gap in summary["not_tested"]])

    def test_the_interpreter_equals_eager(self):
        command = [BINARY.parent / "benchmarks/functions", "agree", torch_python("2.14.1"), "600", "7"]
        done = subprocess.run(command, capture_output=True, env=self.environment, text=True, timeout=PATIENCE)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertGreater(json.loads(done.stdout)["agree"], 550)


class InputTest(CompileTest):
    def test_what_the_suite_refuses(self):
        self.refused("fuzz", "--suite", "compile", "--target", "native", naming=["--target torch"])
        self.refused("fuzz", "--suite", "compile", "--set", "inplace_buffer=false", naming=['mean "inplace_buffers"'])
        case = json.loads(SCATTER.read_bytes())
        case["nodes"][0]["index"] = 9
        self.refused("check", self.write("f.json", case), naming=["f.json: nodes[0]", "out of range"])

    def test_a_case_that_eager_mode_refuses_is_not_green(self):
        inputs = [{"name": "x", "shape": [2], "requires_grad": True}]
        nodes = [{"name": "a", "op": "neg", "reads": ["x"]}, {"name": "b", "op": "mul", "reads": ["a", "a"]}]
        nodes.append({"op": "zero_", "reads": ["a"]})
        case = function(inputs, nodes, "b")
        flags = (*on(), "--jobs", 1, "--method", "fusion")
        summary = self.json("check", self.write("f.json", case), SCATTER, *flags, expect=CANNOT_RUN)
        self.assertRegex(summary["error"], "f.json.*eager mode refuses it")
        self.assertEqual((summary["cases"], summary["counts"]["other_stages"]), (1, {REINPLACE: 2}))

    def test_a_corpus_of_this_suite_is_not_taken_for_an_empty_one(self):
        result = self.peakfuzz("corpus", "merge", FUNCTIONS, "--out", "c", expect=BAD_INPUT)
        self.assertIn("--suite compile", result.stderr)
