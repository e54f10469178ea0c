"""`--target torch` on installed releases. Each start of a worker takes seconds, so a test checks several things."""

import shlex
import subprocess
import sys

from support import (
    CANNOT_RUN,
    CLEAN,
    EXAMPLE,
    FINDINGS,
    PATIENCE,
    PROGRAMS,
    RAISE,
    ROOT,
    SINK,
    CommandTest,
    kinds,
    of_check,
    torch_python,
)

CASES = ROOT / "corpus/known/cases"
SCHEDULE = ("--suite", "schedule")
IMPORTS = "from torch._inductor import comms, memory\n"
# The program suite's compiles read the last setting, which must not pass for a run of the function.
NEVER_RUNS = """
from torch._inductor import config
def boom(graph): raise RuntimeError("my pass ran")
config.post_grad_custom_post_pass = boom
config.triton.unique_kernel_names = False
config.allow_buffer_reuse = False
"""


class Release:
    """The tests that hold for every release."""

    def torch(self, *arguments, expect):
        return self.json(*arguments, "--python", torch_python(self.release), "--jobs", 1, expect=expect)

    def check_known_cases(self):
        """Returns the summary, once the repro.py of each finding has failed by its assertion."""
        summary = self.torch("check", CASES, expect=FINDINGS)
        self.assertIn(self.release, summary["target"])
        self.assertIn(["freeable input", "partial read"], [finding["conditions"] for finding in summary["findings"]])
        scripts = [self.folder / finding["path"] / "repro.py" for finding in summary["findings"] + summary["hazards"]]
        command = [torch_python(self.release), "-I", PROGRAMS / "run_scripts.py", *scripts]
        subprocess.run(command, check=True, capture_output=True, cwd=self.folder, timeout=PATIENCE)
        for script in scripts:
            self.assertIn("FAILED (failures=1)", script.with_suffix(".py.log").read_text(), script)
        return summary

    def test_a_patch_that_no_case_reaches_cannot_pass(self):
        patch = self.write("patch.py", IMPORTS + "comms.raise_comms = lambda nodes: nodes\n")
        flags = ("--python", torch_python(self.release), "--patch", patch, "--method", "bfs")
        self.refused("fuzz", *flags, "--runs", 5, "--seed", 1, "--jobs", 1, naming=["raise_comms"], expect=CANNOT_RUN)

    def test_a_pass_that_a_patch_only_puts_into_the_config_must_run(self):
        flags = ("--python", torch_python(self.release), "--patch", self.write("patch.py", NEVER_RUNS), "--jobs", 1)
        suite = "program" if self.release == "2.14.1" else "schedule"
        naming = ["config.post_grad_custom_post_pass", "config.triton.unique_kernel_names", "patch.py"]
        self.refused("fuzz", "--suite", suite, *flags, "--runs", 2, "--seed", 1, naming=naming, expect=CANNOT_RUN)


class Torch214Test(Release, CommandTest):
    release = "2.14.1"

    def test_its_known_faults_are_found_and_their_scripts_fail(self):
        summary = self.check_known_cases()
        expected = {(RAISE, check) for check in ("ordering", "drift", "prediction", "budget")}
        expected |= {(SINK, "ordering"), (SINK, "drift"), ("simple_overlap", "drift"), ("simple_overlap", "budget")}
        self.assertLessEqual(expected, kinds(summary["findings"]))
        self.assertIn((RAISE, "collective-order"), kinds(summary["hazards"]))
        self.assertEqual(summary["not_tested"], [])

    def test_the_faults_of_older_releases_are_gone(self):
        self.torch("check", CASES / "estimate-outputs.json", CASES / "estimate-fake-dependency.json", expect=CLEAN)

    def test_the_native_methods_agree_with_it(self):
        flags = (*SCHEDULE, "--fail-on", "parity", "--nodes", "2..16", "--runs", 300, "--seed", 1)
        summary = self.torch("fuzz", *flags, expect=FINDINGS)
        self.assertEqual(of_check(summary, "parity"), [])
        self.assertGreater(summary["counts"]["checks"]["parity"], 2000)

    def test_a_campaign_finds_the_input_that_is_sized_by_a_partial_read(self):
        summary = self.torch("fuzz", *SCHEDULE, "--method", "estimate", "--runs", 200, "--seed", 1, expect=FINDINGS)
        [finding] = [finding for finding in summary["findings"] if "partial read" in finding["conditions"]]
        self.assertEqual((finding["check"], finding["nodes"], finding["realistic"]), ("estimate", 1, True))

    def test_a_fix_in_how_edges_are_drawn_mends_every_guard_and_changes_nothing_else(self):
        flags = (*SCHEDULE, "--method", RAISE, "--nodes", "2..8", "--runs", 150, "--seed", 1)
        result = self.torch("diff", "--patch", PROGRAMS / "tag_guards.py", *flags, expect=CLEAN)
        self.assertIn((RAISE, "ordering"), kinds(result["fixed"]))
        self.assertNotIn("ordering", {finding["check"] for finding in result["findings"]})
        self.assertNotIn((RAISE, "collective-order"), kinds(result["fixed"]))

    def test_a_guided_search_aims_at_single_methods_and_tries_a_deep_graph(self):
        flags = ("--engine", "libfuzzer", "--method", "dfs", "--method", "bfs", "--runs", 300, "--seed", 1)
        summary = self.torch("fuzz", *flags, expect=FINDINGS)
        self.assertEqual(kinds(summary["findings"]), {("dfs", "crash")})
        self.assertLess(sum(summary["counts"]["methods"].values()), 2 * summary["cases"])

    def test_a_timed_run_is_guided_unless_it_has_a_known_file(self):
        # The patch makes the run end at its first finding, and not by the clock.
        patch = self.write("patch.py", IMPORTS + "memory.topological_sort_bfs = lambda nodes: nodes[1:]\n")
        flags = ("--method", "bfs", "--time", "1h", "--seed", 1, "--patch", patch, "--fail-fast")
        self.assertEqual(self.torch("fuzz", *flags, expect=FINDINGS)["engine"], "libfuzzer")
        known = ROOT / "corpus/known/torch-2.14.1.json"
        self.assertEqual(self.torch("fuzz", *flags, "--known", known, expect=FINDINGS)["engine"], "random")

    def test_a_patch_that_ran_in_part_says_so_and_each_file_must_run(self):
        used = self.write("used.py", IMPORTS + "memory.topological_sort_bfs = list\ncomms.raise_comms = list\n")
        flags = ("--method", "bfs", "--runs", 5, "--seed", 1, "--patch", used)
        gaps = self.torch("fuzz", *flags, expect=CLEAN)["not_tested"]
        self.assertEqual([gap["what"] for gap in gaps if "patch" in gap["why"]], ["comms.raise_comms"])
        flags += ("--patch", self.write("unused.py", IMPORTS + "comms.sink_waits = list\n"), "--jobs", 1)
        naming = ["comms.sink_waits", "unused.py"]
        self.refused("fuzz", *flags, "--python", torch_python(self.release), naming=naming, expect=CANNOT_RUN)

    def test_inspect_asks_each_method_in_the_form_that_it_takes(self):
        record = self.json("inspect", self.write("g.json", EXAMPLE), "--python", torch_python(self.release))
        peaks = {entry["method"]: entry["peak"] for entry in record["methods"]}
        self.assertEqual((peaks["overlap_scheduling"], peaks["lpmf"]), (640, 640))

    def test_diff_tells_what_a_patch_fixed_from_what_it_broke(self):
        patch = IMPORTS + "comms._is_fake_dep = lambda dep: False\nmemory.topological_sort_dfs = lambda n: n[::-1]\n"
        flags = ("--method", RAISE, "--method", "dfs", "--nodes", "2..8", "--runs", 300, "--seed", 1)
        result = self.torch("diff", "--patch", self.write("patch.py", patch), *flags, expect=FINDINGS)
        self.assertIn((RAISE, "ordering"), kinds(result["fixed"]))
        self.assertIn(("dfs", "dependency"), kinds(result["broke"]))
        self.assertGreater(result["counts"]["patched"]["comms._is_fake_dep"], 0)


class Torch29Test(Release, CommandTest):
    release = "2.9.1"

    def test_its_known_faults_are_found_and_their_scripts_fail(self):
        summary = self.check_known_cases()
        self.assertIn((RAISE, "drift"), kinds(summary["findings"]))
        self.assertIn("simple_overlap", [entry["what"] for entry in summary["not_tested"]])
        # This release's estimator leaves out the graph's outputs, and it lets a fake dependency keep a buffer alive.
        cases = [self.read(finding["path"], "case.json") for finding in of_check(summary, "estimate")]
        self.assertTrue(any(case["outputs"] for case in cases))
        self.assertTrue(any(spec.get("after") for case in cases for spec in case["nodes"]))

    def test_diff_sees_a_pass_that_takes_every_weak_edge_for_fake(self):
        patch = self.write("patch.py", IMPORTS + "comms._is_fake_dep = lambda dep: isinstance(dep, comms.WeakDep)\n")
        flags = (*SCHEDULE, "--method", RAISE, "--nodes", "2..8", "--runs", 150, "--seed", 1)
        result = self.torch("diff", "--patch", patch, *flags, expect=FINDINGS)
        self.assertEqual(kinds(result["broke"]), {(RAISE, "ordering")})

    def test_it_lacks_the_ordering_faults_of_later_releases(self):
        cases = [CASES / f"{name}.json" for name in ("ordering-raise", "ordering-sink", "hazard-collective-order")]
        summary = self.torch("check", *cases, "--method", RAISE, "--method", SINK, expect=None)
        checks = {finding["check"] for finding in summary["findings"] + summary["hazards"]}
        self.assertEqual(checks & {"ordering", "collective-order"}, set())


class NoTorchTest(CommandTest):
    def test_an_interpreter_without_torch(self):
        self.write("python", f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -I -S "$@"\n')
        (self.folder / "python").chmod(0o755)
        self.refused("fuzz", "--python", "./python", "--runs", 1, naming=["torch", "--python"], expect=CANNOT_RUN)

    def test_a_missing_interpreter(self):
        self.refused("fuzz", "--python", "./absent", "--runs", 1, naming=["absent", "--python"], expect=CANNOT_RUN)
