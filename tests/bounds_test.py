"""A signal ends any command, whatever its size or its parent's settings, and what a killed one leaves is cleared."""

import fcntl
import os
import pty
import select
import signal
import time
from pathlib import Path

from support import (
    ENDLESS,
    EXAMPLE,
    FINDINGS,
    INTERRUPTED,
    PATIENCE,
    RAISE,
    CommandTest,
    graph,
    node,
    python_command,
    sharded_graph,
)

BOOT = Path("/proc/sys/kernel/random/boot_id").read_text()[:8]
HANGING = "--target", "exec:" + python_command("worker.py", "--hang", "--log", "requests"), "--timeout", "1h"


def deafen():
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())


class SignalTest(CommandTest):
    def stopped(self, *arguments, showing, number=signal.SIGTERM):
        """Signals a command once its line of progress shows the words, and returns its exit code."""
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        with self.running(*arguments, stderr=theirs) as process:
            os.close(theirs)
            shown = b""
            while showing.encode() not in shown:
                self.assertTrue(select.select([ours], [], [], PATIENCE)[0], shown)
                shown += os.read(ours, 4096)
            process.send_signal(number)
            return process.wait(PATIENCE)

    def test_a_long_check_shows_progress_and_ends_with_a_summary(self):
        large = self.write("large.json", sharded_graph(40_000))
        for number in signal.SIGINT, signal.SIGTERM:
            code = self.stopped("check", large, "--method", RAISE, "--json", showing=f"running {RAISE}", number=number)
            self.assertEqual((code, self.read("stdout")["interrupted"]), (INTERRUPTED, True))

    def test_a_long_minimize_shows_progress_and_ends(self):
        large = self.write("large.json", sharded_graph(40_000))
        code = self.stopped("minimize", large, "--method", RAISE, "-o", "small.json", showing=RAISE)
        self.assertEqual(code, INTERRUPTED)
        self.assertFalse((self.folder / "small.json").exists())

    def test_a_command_that_waits_for_its_input_ends_and_says_so_to_ci(self):
        os.mkfifo(self.folder / "pipe")
        self.write("junit.xml", "<testsuites/>")
        for command in ["estimate"], ["export"], ["import", "--out", "o"], ["check", "--junit", "junit.xml"]:
            with self.subTest(command[0]), self.running(*command, "pipe") as process:
                with open(self.folder / "pipe", "wb"):  # This returns once the command has opened it.
                    process.terminate()
                    self.assertEqual(process.wait(PATIENCE), INTERRUPTED)
        self.assertIn("interrupted", (self.folder / "junit.xml").read_text())

    def test_a_command_whose_output_nobody_reads_ends(self):
        large = self.write("large.json", sharded_graph(3000))
        commands = ["estimate", large], ["reorder", large, "--method", "optimal", "--time", "0.01s", "--json"]
        for command in commands:
            ours, theirs = os.pipe()
            fcntl.fcntl(theirs, fcntl.F_SETPIPE_SZ, 4096)
            with self.subTest(command[0]), self.running(*command, stdout=theirs) as process, open(ours) as pipe:
                os.close(theirs)
                select.select([pipe], [], [], PATIENCE)
                process.terminate()
                self.assertEqual(process.wait(PATIENCE), INTERRUPTED)

    def test_a_guided_search_whose_worker_hangs_ends_with_a_summary(self):
        with self.running("fuzz", *HANGING, "--engine", "libfuzzer", "--jobs", 1, "--time", "1h", "--json") as process:
            self.wait_until((self.folder / "requests").exists, "the worker hangs")
            # The run has another worker, which minimizes. Until that one has started, there is nothing to summarize.
            self.wait_until(lambda: "0 cases" in (self.folder / "stderr").read_text(), "the run shows progress")
            process.terminate()
            self.assertEqual(process.wait(PATIENCE), INTERRUPTED)
        self.assertTrue(self.read("stdout")["interrupted"])
        self.assertEqual(list((self.folder / "tmp").iterdir()), [])

    def test_a_finding_keeps_its_script_when_the_worker_is_too_busy_to_write_it_again(self):
        self.write(
            "worker.sh",
            """echo '{"protocol": 1, "methods": [{"name": "m"}], "extensions": ["repro"]}'
            while read -r request; do
              id="${request#*: }"; id="${id%%,*}"
              [ -e hang ] && { touch hanging; sleep 1000; }
              echo "{\\"id\\": $id, \\"order\\": [], \\"script\\": \\"fail()\\"}"
            done""",
        )
        flags = "--target", "exec:sh worker.sh", "--timeout", "1h", "--jobs", 1, "--runs", ENDLESS, "--out", "out"
        with self.running("fuzz", *flags) as process:
            self.wait_until(lambda: list(self.folder.glob("out/[!.]*/repro.py")), "there is a finding")
            self.write("hang", "")
            self.wait_until((self.folder / "hanging").exists, "the worker hangs")
            process.terminate()
            self.assertEqual(process.wait(PATIENCE), FINDINGS)
        self.assertEqual([path.read_text() for path in self.folder.glob("out/[!.]*/repro.py")], ["fail()"])


class InheritedSignalsTest(CommandTest):
    def test_the_exit_of_a_child_is_still_seen(self):
        case = self.write("g.json", graph(node("A"), node("B", kind="gemm")))
        flags = "--test", "grep -q gemm", "--time", "1m", "-o", "small.json"
        self.assertEqual(self.json("minimize", case, *flags, preexec_fn=deafen)["nodes"], 1)
        worker = "--target", "exec:" + python_command("worker.py", "--on-gemm", "die")
        [finding] = self.json("replay", case, *worker, expect=FINDINGS, preexec_fn=deafen)["findings"]
        self.assertEqual(finding["check"], "crash")

    def test_a_blocked_signal_still_ends_the_run(self):
        with self.running("check", self.write("g.json", EXAMPLE), *HANGING, preexec_fn=deafen) as process:
            self.wait_until((self.folder / "requests").exists, "the worker hangs")
            process.terminate()
            self.assertEqual(process.wait(PATIENCE), INTERRUPTED)

    def test_a_captured_command_can_be_signalled(self):
        command = "capture", "--out", "o", "--", "grep", "SigBlk", "/proc/self/status"
        self.assertEqual(self.peakfuzz(*command, preexec_fn=deafen).stdout.split(), ["SigBlk:", "0" * 16])


class LeftoversTest(CommandTest):
    def names(self, folder):
        return {path.name for path in (self.folder / folder).iterdir()}

    def hanging_search(self):
        (self.folder / "requests").unlink(missing_ok=True)
        return self.running("fuzz", *HANGING, "--engine", "libfuzzer", "--jobs", 1, "--time", "1h")

    def test_the_temporary_folders_of_a_run_are_cleared_once_it_is_killed_and_not_before(self):
        with self.hanging_search():
            self.wait_until((self.folder / "requests").exists, "the worker hangs")
            in_use = self.names("tmp")
            self.assertTrue(in_use)
            self.fuzz("--engine", "libfuzzer", runs=5, expect=None)
            self.assertEqual(self.names("tmp"), in_use)

        def cleared():  # Its searcher takes a moment to die with it.
            self.peakfuzz("list", "checks")
            return not self.names("tmp")

        self.wait_until(cleared, "the folders are cleared")

    def test_a_captured_command_that_outlives_capture_keeps_the_package(self):
        script = "echo $$ >pid; mv pid started; exec sleep 1000"
        with self.running("capture", "--out", "o", "--", "sh", "-c", script):
            self.wait_until((self.folder / "started").exists, "the command runs")
        self.addCleanup(os.kill, int((self.folder / "started").read_text()), signal.SIGKILL)
        self.peakfuzz("list", "checks")
        self.assertEqual(len(self.names("tmp")), 1)

    def test_only_what_is_ours_and_abandoned_is_cleared(self):
        old = time.time() - 2 * 86_400
        elsewhere = f"{int(BOOT, 16) ^ 1:08x}"
        cleared = {
            f"out/.staging-{BOOT}-dead00": None,
            f"out/.staging-{elsewhere}-old000": old,
            "out/.staging-7-0": old,
        }
        kept = {
            f"out/.staging-{BOOT}-locked": old,
            f"out/.staging-{elsewhere}-recent": None,
            "out/.staging-8-0": None,
            "out/.staging-notes": old,
            f"tmp/peakfuzz-{elsewhere}-in0use": old,
            "tmp/peakfuzz-output": old,
        }
        for name, when in (cleared | kept).items():
            (self.folder / name).mkdir(parents=True)
            self.write(f"{name}/file", "")
            os.utime(self.folder / name, when and (when, when))
        (self.folder / f"tmp/peakfuzz-{BOOT}-a0link").symlink_to("peakfuzz-output")
        lock = os.open(self.folder / f"out/.staging-{BOOT}-locked", os.O_RDONLY)
        self.addCleanup(os.close, lock)
        fcntl.flock(lock, fcntl.LOCK_EX)
        self.peakfuzz("fuzz", "--runs", 5, "--seed", 1, "--out", "out")
        self.assertEqual({name for name in cleared | kept if (self.folder / name / "file").exists()}, set(kept))
