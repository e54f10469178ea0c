"""The worker example and the workflows. Bazel tests the C++ example, and packages_test.py the Python one."""

import re
import shlex
import subprocess
import sys
import textwrap

from support import BINARY, CANNOT_RUN, CLEAN, FINDINGS, ROOT, SINK, CommandTest

WORKER = ROOT / "examples/worker/worker.js"
WORKFLOW = ROOT / "examples/github/peakfuzz.yml"


class ExamplesTest(CommandTest):
    def target(self, script):
        return "--target", "exec:" + shlex.join(["node", str(script)])

    def test_the_worker_passes_every_check_that_it_turns_on(self):
        summary = self.fuzz(*self.target(WORKER), runs=3000, expect=CLEAN)
        self.assertEqual(summary["hazards"], [])
        for check in ("dependency", "ordering", "budget", "estimate", "drift", "prediction"):
            self.assertGreater(summary["counts"]["checks"][check], 500, check)

    def test_one_slip_in_its_bookkeeping_is_caught_and_minimized(self):
        # Without this line, the tracked memory goes wrong once a second move passes the same node.
        line = "for (const buffer of handedOver) buffer.lastUser = first;"
        self.assertIn(line, WORKER.read_text())
        slipped = self.write("slipped.js", WORKER.read_text().replace(line, ""))
        findings = self.fuzz(*self.target(slipped), runs=300)["findings"]
        drift = min((finding for finding in findings if finding["check"] == "drift"), key=lambda f: f["nodes"])
        self.assertLessEqual(drift["nodes"], 4)
        self.peakfuzz("replay", drift["path"], expect=FINDINGS)
        self.peakfuzz("replay", drift["path"], *self.target(WORKER))

    def test_actionlint_accepts_the_workflows_and_not_a_broken_one(self):
        def lint(*files):
            return subprocess.run(["actionlint", *files], capture_output=True, text=True, cwd=self.folder)

        result = lint(WORKFLOW, *ROOT.glob(".github/workflows/*.yml"))
        self.assertEqual((result.returncode, result.stdout), (0, ""), result.stderr)
        broken = self.write("broken.yml", WORKFLOW.read_text().replace("matrix.shard", "matrix.part"))
        self.assertIn('"part" is not defined', lint(broken).stdout)

    def test_the_workflows_commands_run(self):
        """They run on the native target for a few cases, and the test moves the files that the actions would."""
        text = WORKFLOW.read_text().replace("--target torch", "--target native")
        text = text.replace("--known stock ", "").replace("compile,", "").replace("\\\n", "\n")
        others, fuzz, prune, merge = re.findall(r"^ +(?:run: )?(peakfuzz \w+ .*(?:\n +--.*)?)", text, re.MULTILINE)

        def run(command, **variables):
            words = shlex.split(re.sub(r"\$(\w+)", lambda name: variables[name[1]], command.partition("||")[0]))
            self.peakfuzz(*words[1:])

        for shard in range(2):
            for command, flags in ((others, ""), (fuzz, "--method simple_overlap")):
                short = command.replace("peakfuzz fuzz", f"peakfuzz fuzz --jobs 1 --runs 200 {flags}")
                run(short, TIME="1h", GITHUB_RUN_ID="12345678901", SHARD=f"{shard}/2")
            run(prune)
            (self.folder / f"shards/{shard}").mkdir(parents=True)
            for uploaded in ("peakfuzz-out", "peakfuzz-corpus"):
                (self.folder / uploaded).rename(self.folder / f"shards/{shard}" / uploaded)
        run(merge, GITHUB_STEP_SUMMARY=self.write("page.md", ""))
        self.assertIn("Merged from 4 runs", (self.folder / "page.md").read_text())
        self.assertTrue(list((self.folder / "findings/corpus").iterdir()))

    def test_the_workflow_uploads_no_known_finding(self):
        text = WORKFLOW.read_text()
        uploaded = re.search(r"sarif_file: (.*)", text)[1]
        stale = ("--plant", "last-user-stale")
        self.fuzz(*stale, "--method", SINK, "--write-known", "known.json", runs=300)
        summary = self.fuzz(
            *stale, "--known", "known.json", "--sarif", "findings/peakfuzz.sarif", runs=300, expect=None
        )
        for script in re.findall(r"shell: python\n +run: \|\n((?: {10}.*\n)+)", text):
            subprocess.run([sys.executable, "-c", textwrap.dedent(script)], cwd=self.folder, check=True)
        entries = summary["findings"] + summary["hazards"]
        self.assertEqual({entry["known"] for entry in entries}, {True, False})
        alerts = [one["partialFingerprints"]["peakfuzzCause/v1"] for one in self.read(uploaded)["runs"][0]["results"]]
        self.assertCountEqual(alerts, [f"schedule/{entry['id']}" for entry in entries if not entry["known"]])

    def test_the_slurm_recipe_with_a_stepped_array_and_one_task_again(self):
        script = re.search(r"```sh\n(#!/bin/sh\n#SBATCH.*?)```", (ROOT / "docs/ci.md").read_text(), re.DOTALL)[1]
        script = script.replace("peakfuzz", shlex.quote(str(BINARY))).replace("20000", "40")

        def submit(*tasks):
            for task in tasks:
                slurm = {"SLURM_ARRAY_TASK_ID": str(task), "SLURM_ARRAY_TASK_COUNT": str(len(tasks))}
                subprocess.run(["sh", "-c", script], cwd=self.folder, env=self.environment | slurm, check=True)

        submit(0, 2)
        self.assertIn("1/4, 3/4", self.json("merge", "shards", "--out", "all", expect=CANNOT_RUN)["error"])
        submit(1, 3)
        submit(2)
        self.assertEqual(self.json("merge", "shards", "--out", "all")["cases"], 40)
