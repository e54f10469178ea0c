"""However a run ends, each finding is whole or absent."""

import resource
import signal

from support import CANNOT_RUN, ENDLESS, FINDING_FILES, FINDINGS, INTERRUPTED, PATIENCE, CommandTest, python_command

FAULTS = ("last-user-stale", "stale-group-peak", "outputs-freed", "raise-ignores-after", "writes-past-window")
FUZZ = ("fuzz", "--seed", 1, "--jobs", 2, *(word for fault in FAULTS for word in ("--plant", fault)))


class InterruptionTest(CommandTest):
    def folders(self, out):
        """The finished findings. A folder that is still being written has a name that starts with a dot."""
        return sorted((self.folder / out).glob("[!.]*/"))

    def assert_whole(self, out):
        for folder in self.folders(out):
            self.assertLessEqual(FINDING_FILES, {file.name for file in folder.iterdir()})
            self.assertTrue((folder / "report.txt").read_text().endswith("\n"))
            self.peakfuzz("estimate", folder / "original.json")
            hazard = self.read(folder, "finding.json")["hazard"]
            self.assertTrue(self.json("replay", folder, expect=None)["hazards" if hazard else "findings"], folder)

    def test_ctrl_c_gives_a_summary_of_whole_findings(self):
        with self.running(*FUZZ, "--runs", ENDLESS, "--out", "out", "--json") as process:
            self.wait_until(lambda: len(self.folders("out")) >= 4, "there are findings")
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(PATIENCE), FINDINGS)
        summary = self.read("stdout")
        self.assertTrue(summary["interrupted"])
        listed = [self.folder / finding["path"] for finding in summary["findings"] + summary["hazards"]]
        self.assertCountEqual(self.folders("out"), listed)
        self.assert_whole("out")

    def test_ctrl_c_before_any_finding_is_not_a_clean_run(self):
        target = "exec:" + python_command("worker.py", "--log", "requests")
        with self.running("fuzz", "--target", target, "--runs", ENDLESS, "--seed", 1, "--jobs", 1) as process:
            self.wait_until((self.folder / "requests").exists, "the worker has a case")
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(PATIENCE), INTERRUPTED)

    def test_a_kill_leaves_no_half_written_finding(self):
        for count in (1, 2, 4, 7):
            out = f"out{count}"
            with self.running(*FUZZ, "--runs", ENDLESS, "--out", out):
                self.wait_until(lambda out=out, count=count: len(self.folders(out)) >= count, "there are findings")
            self.assert_whole(out)

    def with_file_limit(self, limit, *arguments):
        def restrict():
            resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

        result = self.peakfuzz(*arguments, expect=CANNOT_RUN, preexec_fn=restrict)
        self.assertIn("cannot write", result.stderr)

    def test_a_full_disk_leaves_no_half_written_finding(self):
        for limit in (0, 600, 2500):
            out = f"out{limit}"
            self.with_file_limit(limit, *FUZZ, "--runs", 2000, "--out", out)
            self.assert_whole(out)
            self.assertEqual(list((self.folder / out).rglob(".staging*")), [])

    def test_a_full_disk_keeps_the_old_file(self):
        self.with_file_limit(100, "generate", "--nodes", 20, "--seed", 1, "-o", self.write("g.json", "old"))
        self.assertEqual((self.folder / "g.json").read_text(), "old")
