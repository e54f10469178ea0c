"""`peakfuzz confirm`. Each run with PyTorch takes many seconds, so a test checks several things."""

import shutil
import subprocess
from pathlib import Path

from support import CANNOT_RUN, FINDINGS, PATIENCE, RAISE, ROOT, CommandTest, graph, node, of_check, torch_python

CASES = ROOT / "corpus/known/cases"
HONOUR_EVERY_EDGE = "from torch._inductor import comms\ncomms._is_fake_dep = lambda dep: False\n"


class ConfirmTest(CommandTest):
    def findings(self, release, *arguments):
        return self.json("check", *arguments, "--python", torch_python(release), "--jobs", 1, expect=FINDINGS)

    def files(self, path):
        return {file.name: file.read_bytes() for file in (self.folder / path).iterdir()}

    def mended_install(self, release):
        """An interpreter whose PyTorch is made of links to that release, but for one file."""
        python = Path(torch_python(release))
        (stock,) = python.parents[1].glob("lib/python3.??/site-packages/torch")
        copy = self.folder / "site/torch"
        for folder in ("", "_inductor"):
            (copy / folder).mkdir(parents=True)
            for entry in (stock / folder).iterdir():
                if entry.name not in ("_inductor", "comms.py"):
                    (copy / folder / entry.name).symlink_to(entry)
        shutil.copy(stock / "_inductor/comms.py", copy / "_inductor")
        with open(copy / "_inductor/comms.py", "a") as source:
            source.write("\n_is_fake_dep = lambda dep: False\n")
        wrapper = self.folder / self.write("python", f'#!/bin/sh\nPYTHONPATH={copy.parent} exec {python} "$@"')
        wrapper.chmod(0o755)
        return wrapper

    def test_a_write_lifted_above_a_read_gives_a_wrong_number_until_it_is_mended(self):
        summary = self.findings("2.14.1", CASES / "ordering-raise.json", "--method", RAISE)
        path = of_check(summary, "ordering")[0]["path"]
        verdict = self.json("confirm", path, expect=FINDINGS)
        self.assertIs(verdict["confirmed"], True)
        self.assertRegex(verdict["why"], r"of two: Result \d is \d+, but \d+ in eager mode and without the pass\.$")
        self.assertEqual(self.read(path, "finding.json")["confirm"]["why"], verdict["why"])
        stored = self.files(path)
        self.assertIn(verdict["why"], stored["report.txt"].decode())
        self.assertNotIn(b"import peakfuzz", stored["confirm.py"])

        alone = subprocess.run(
            [torch_python("2.14.1"), "-I", self.folder / path / "confirm.py"],
            capture_output=True,
            env=self.environment,
            text=True,
            timeout=PATIENCE,
        )
        self.assertEqual((alone.returncode, alone.stdout.strip()), (1, verdict["why"]), alone.stderr)

        mended = self.json("confirm", path, "--patch", self.write("fix.py", HONOUR_EVERY_EDGE), "-o", "mended.py")
        self.assertEqual((mended["confirmed"], mended["stored"]), (False, False))
        self.assertIn(HONOUR_EVERY_EDGE, (self.folder / "mended.py").read_text())
        self.assertEqual(self.files(path), stored)

        other = self.json("confirm", path, "--python", self.mended_install("2.14.1"))
        self.assertEqual((other["confirmed"], other["stored"], other["target"]), (False, False, verdict["target"]))
        self.assertEqual(self.files(path), stored)

    def test_real_ranks_show_an_all_reduce_that_passes_another_collective(self):
        summary = self.findings("2.14.1", CASES / "ordering-collectives.json", "--method", RAISE)
        verdict = self.json("confirm", of_check(summary, "ordering")[0]["path"], expect=FINDINGS)
        self.assertRegex(verdict["why"], r"runs all_reduce_#1 before .* On rank \d of two: Result")

    def test_the_recompute_drifts_in_a_backward_graph_and_no_other_drift_counts(self):
        summary = self.findings("2.14.1", CASES / "drift-first-node.json", "--method", RAISE)
        path = of_check(summary, "drift")[0]["path"]
        verdict = self.json("confirm", path, expect=FINDINGS)
        self.assertIn("but a full re-estimation gives", verdict["why"])
        self.assertIn(b"def backward(", self.files(path)["confirm.py"])

        # The program still drifts, but not under these conditions, so it must not confirm this other finding.
        other = self.read(path, "finding.json") | {"conditions": ["last user changed earlier"]}
        self.write(f"{path}/finding.json", other)
        self.assertIs(self.json("confirm", path)["confirmed"], False)
        self.assertEqual(self.files(path)["report.txt"].count(b"In a real compile:"), 1)

    def test_two_ranks_compile_to_different_orders(self):
        # Only on the rank whose first result is small can the second collective rise within the budget.
        case = graph(
            node("A", "x", kind="collective", outputs=[{"name": "a", "size": 100, "other_sizes": [3]}]),
            node("V", "a x", kind="wait", outputs=[{"name": "v", "mutates": "a"}]),
            node("U", "v"),
            node("B", "x", 100, kind="collective", after=["v"]),
            node("W", "b x", kind="wait", outputs=[{"name": "w", "mutates": "b"}]),
            inputs=[{"name": "x", "size": 1, "freeable": False}],
            outputs=["u", "b"],
        )
        summary = self.findings("2.14.1", self.write("ranks.json", case), "--method", RAISE, "--ranks", 2)
        verdict = self.json("confirm", of_check(summary, "rank-divergence")[0]["path"], expect=FINDINGS)
        self.assertRegex(verdict["why"], r"Rank 0 compiles to .*, but rank 1 to ")

    def test_an_older_release_estimates_too_low(self):
        summary = self.findings("2.9.1", CASES / "estimate-outputs.json", "--method", "estimate")
        verdict = self.json("confirm", summary["findings"][0]["path"], expect=FINDINGS)
        self.assertIn("estimate_peak_memory gives", verdict["why"])
        self.assertEqual(verdict["target"], "torch 2.9.1")

    def test_an_input_is_sized_by_a_partial_read_in_a_real_compile(self):
        self.environment["CXX"] = "clang++"
        summary = self.findings("2.14.1", CASES / "estimate-partial-read.json", "--method", "estimate")
        verdict = self.json("confirm", summary["findings"][0]["path"], expect=FINDINGS)
        self.assertRegex(verdict["why"], r"'kernel#1'\], estimate_peak_memory gives")

    def test_a_native_finding_has_no_compile(self):
        summary = self.fuzz("--plant", "last-user-stale", "--method", "sink_waits_iterative", "--fail-fast", runs=20000)
        path = summary["findings"][0]["path"]
        verdict = self.json("confirm", path, expect=CANNOT_RUN)
        self.assertIsNone(verdict["confirmed"])
        self.assertIn("native", verdict["why"])
        self.assertIsNone(self.read(path, "finding.json")["confirm"]["confirmed"])
        self.peakfuzz("replay", path, expect=FINDINGS)

        stored = self.files(path)
        self.refused("confirm", path, "--python", "./absent", naming=["absent", "--python"], expect=CANNOT_RUN)
        self.refused("confirm", f"{path}/case.json", naming=["case.json", "not a finding"])
        self.refused("confirm", "tmp", naming=["tmp", "finding.json"])
        self.refused("confirm", path, "--time", "soon", naming=["--time"])
        self.assertEqual(self.files(path), stored)
