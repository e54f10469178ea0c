"""The metadata suite, natively and on installed releases. Each start of a worker takes seconds."""

import copy
import json
import subprocess

from support import CLEAN, FINDINGS, PATIENCE, PROGRAMS, ROOT, CommandTest, of_check, torch_python

FIXTURE = ROOT / "tests/fixtures/v1/edits.json"
CASES = ROOT / "corpus/known/edits"
SUITE = ("--suite", "metadata")
UPDATE = ("--method", "incremental_update")
MISSED, DROPPED = "an edited node is not recomputed", "a recomputed value is dropped"
SHARED_SYMBOL = ("a node that no change reaches goes stale: shape", "sizes that depend on data")


def causes(summary):
    return {(finding["symptom"], *finding["conditions"]) for finding in summary["findings"]}


class NativeTest(CommandTest):
    def test_the_updater_is_right_and_does_no_more_than_it_must(self):
        summary = self.fuzz(*SUITE, runs=5000, expect=CLEAN)
        nodes = summary["counts"]["updated_nodes"]
        self.assertGreater(summary["counts"]["checks"]["stale-metadata"], 5000)
        self.assertEqual(nodes["recomputed"], nodes["needed"])
        self.assertLess(nodes["needed"], nodes["all"] / 2)

    def test_a_file_of_version_1_keeps_its_meaning(self):
        # The fixture's five rounds of edits need 6, 1, 3, 3 and 5 nodes recomputed.
        self.assertEqual(self.json("check", FIXTURE)["counts"]["updated_nodes"]["needed"], 18)
        summary = self.json("check", FIXTURE, "--plant", "literal-type-ignored", expect=FINDINGS)
        self.assertEqual(causes(summary), {(MISSED, "equal literal of another type")})

    def test_faults_of_one_check_are_told_apart(self):
        plants = [f"--plant={name}" for name in ("dtype-ignored", "offset-ignored", "undo-missed", "keywords-ignored")]
        expected = {(f"{DROPPED}: dtype",), (f"{DROPPED}: offset",)}
        expected |= {(MISSED, "call of an earlier round"), (MISSED, "another keyword argument")}
        self.assertEqual(causes(self.fuzz(*SUITE, *UPDATE, *plants, runs=3000)), expected)

    def test_a_large_case_shrinks_to_one_edit(self):
        summary = self.fuzz(*SUITE, "--plant", "strides-ignored", "--nodes", "60..80", "--fail-fast", runs=500)
        path = summary["findings"][0]["path"]
        result = self.json("minimize", f"{path}/original.json", "--plant", "strides-ignored", "-o", "small.json")
        self.assertGreaterEqual(result["original_nodes"], 60)
        self.assertLessEqual(result["nodes"], 4)
        self.assertEqual(list(map(len, self.read("small.json")["rounds"])), [1])

    def test_each_family_gives_a_file_of_the_asked_size(self):
        for family in self.json("list", "families", *SUITE):
            self.peakfuzz("generate", *SUITE, "--family", family["name"], "--nodes", 25, "--seed", 1, "-o", "case.json")
            case = self.read("case.json")
            added = sum(len(edit.get("with", [])) for edits in case["rounds"] for edit in edits)
            self.assertEqual(len(case["nodes"]) + added, 25, family["name"])
            self.peakfuzz("check", "case.json")

    def test_known_files_diff_and_the_guided_search(self):
        plant = ("--plant", "dtype-ignored")
        self.fuzz(*SUITE, *plant, "--write-known", "known.json", runs=500)
        self.fuzz(
            *SUITE,
            *plant,
            "--known",
            "known.json",
            "--corpus",
            "grown",
            "--engine",
            "libfuzzer",
            runs=1000,
            expect=CLEAN,
        )
        self.assertGreater(len(list((self.folder / "grown").iterdir())), 10)
        result = self.json("diff", *SUITE, *plant, "--runs", 300, "--seed", 1, expect=FINDINGS)
        self.assertEqual([finding["symptom"] for finding in result["broke"]], [f"{DROPPED}: dtype"])

    def test_a_refusal_names_the_place_and_the_cause(self):
        whole = json.loads(FIXTURE.read_text())
        for path, change, naming in [
            (("nodes", 0), {"op": "frob"}, ["nodes[0].op", "frob"]),
            (("nodes", 0), {"reads": ["total"]}, ["nodes[0].reads[0]", "total"]),
            (("nodes", 1), {"name": "x"}, ["nodes[1].name", "earlier node"]),
            (("nodes", 1), {"dim": 2}, ["nodes[1]", "halves", "out of range"]),
            (("nodes", 1), {"length": 0}, ["nodes[1].length", "out of range"]),
            (("nodes", 6), {"dim": 0}, ["nodes[6]", "dim", "no parameter of amax"]),
            (("inputs", 0), {"shape": [2**30] * 5}, ["inputs[0]", "2^30"]),
            (("inputs", 0), {"shape": [1] * 6}, ["inputs[0].shape", "5 dimensions"]),
            (("inputs", 1), {"dtype": "float"}, ["inputs[1].dtype", "float32"]),
            (("rounds", 1, 0), {"op": "add"}, ["rounds[1][0]", "other arguments"]),
            (("rounds", 3, 1), {"to": "copy"}, ["rounds[3][1]", "does not come before"]),
            (("rounds", 3, 1), {"to": "halves"}, ["rounds[3][1]", "total", "getitem"]),
            (("rounds", 4, 0), {"number": 2}, ["rounds[4][0]", "later edit"]),
            ((), {"version": 2}, ["version", "newer"]),
        ]:
            part = case = copy.deepcopy(whole)
            for key in path:
                part = part[key]
            part.update(change)
            with self.subTest(change):
                self.refused("check", self.write("bad.json", case), naming=["bad.json", *naming])
        self.refused("fuzz", *SUITE, "--method", "bfs", naming=["bfs", "incremental_update"])
        self.refused("fuzz", *SUITE, "--set", "a=1", naming=["--set"])


class Release:
    def torch(self, *arguments, expect):
        return self.json(*arguments, "--python", torch_python(self.release), "--jobs", 1, expect=expect)

    def assert_scripts_fail(self, findings):
        scripts = [self.folder / finding["path"] / "repro.py" for finding in findings]
        command = [torch_python(self.release), "-I", PROGRAMS / "run_scripts.py", *scripts]
        subprocess.run(command, check=True, capture_output=True, cwd=self.folder, timeout=PATIENCE)
        for script in scripts:
            self.assertIn("AssertionError", script.with_suffix(".py.log").read_text(), script)

    def test_its_faults_are_found_and_known_and_their_scripts_fail(self):
        summary = self.torch("check", CASES, "--known", ROOT / f"corpus/known/torch-{self.release}.json", expect=CLEAN)
        self.assertEqual(causes(summary), self.faults)
        self.assertEqual(summary["not_tested"], [])
        self.assert_scripts_fail(summary["findings"])


class Torch29Test(Release, CommandTest):
    release = "2.9.1"
    faults = frozenset(
        [
            (f"{DROPPED}: dtype",),
            (f"{DROPPED}: storage", "several results"),
            (MISSED, "reused addresses"),
            (MISSED, "call of an earlier round"),
            SHARED_SYMBOL,
        ]
    )

    def test_an_updater_that_holds_on_to_the_arguments_has_no_address_fault(self):
        patch = (
            "from torch._inductor.fx_utils import FakeTensorUpdater\n"
            "held = []\n"
            "def hash_node(self, node):\n"
            "    held.append((node.args, node.kwargs))\n"
            "    return node, node.target, id(node.args), id(node.kwargs)\n"
            "FakeTensorUpdater.hash_node = hash_node\n"
        )
        summary = self.torch("check", CASES / "address.json", "--patch", self.write("patch.py", patch), expect=CLEAN)
        self.assertEqual(summary["counts"]["checks"]["stale-metadata"], 1)


class Torch214Test(Release, CommandTest):
    release = "2.14.1"
    # One fix mends equal-hash.json and equal-literal.json, so they are one finding, with the first one's cause.
    faults = frozenset([(MISSED, "literal with an equal hash"), SHARED_SYMBOL])

    def test_generated_graphs_get_its_metadata_and_its_answers(self):
        flags = ("--known", ROOT / "corpus/known/torch-2.14.1.json", "--fail-on", "parity", "--nodes", "2..8")
        counts = self.torch("fuzz", *SUITE, *flags, "--runs", 200, "--seed", 1, expect=CLEAN)["counts"]
        self.assertGreater(counts["checks"]["parity"], 190)
        self.assertGreater(counts["checks"]["stale-metadata"], 200)
        self.assertGreater(counts["unjudged_rounds"]["outside the promise"], 0)
        self.assertGreater(counts["updated_nodes"]["recomputed"], counts["updated_nodes"]["needed"])

    def test_faults_that_a_patch_plants_are_found(self):
        patch = """
import torch
from torch._inductor import fx_utils
same = fx_utils._is_fake_tensor_same
def same_for_these_sizes(new, old, *args, **kwargs):
    hints = [[torch.fx.experimental.symbolic_shapes.guarding_hint_or_throw(n) for n in t.shape] for t in (new, old)]
    return hints[0] == hints[1] or same(new, old, *args, **kwargs)
fx_utils._is_fake_tensor_same = same_for_these_sizes
fx_utils.is_node_realized = lambda node: node.op != "call_function"
fx_utils.matches_module_function_pattern = lambda pattern, node, modules: node.target is pattern[1]
fx_utils.count_flops_fx = lambda node: 1
"""
        case = {
            "format": "peakfuzz.edits",
            "version": 1,
            "inputs": [{"name": "x", "shape": [3, 3], "symbolic": True}, {"name": "y", "shape": [3, 3]}],
            "nodes": [{"name": "a", "op": "neg", "reads": ["x"]}, {"name": "b", "op": "mm", "reads": ["y", "y"]}],
            "outputs": ["b"],
            "rounds": [[{"edit": "rewire", "node": "a", "to": "y"}]],
        }
        summary = self.torch(
            "check", self.write("case.json", case), "--patch", self.write("patch.py", patch), expect=FINDINGS
        )
        # The shapes are equal for the inputs at hand, and differ for any other.
        self.assertIn((f"{DROPPED}: shape", "symbolic sizes"), causes(summary))
        self.assertEqual(len({finding["method"] for finding in of_check(summary, "query")}), 3)
        self.assert_scripts_fail(summary["findings"])
