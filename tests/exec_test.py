"""`--target exec:`, with a worker that is right, slightly wrong, or badly behaved."""

import os
import re
import signal
from pathlib import Path

from support import (
    CANNOT_RUN,
    CLEAN,
    FINDINGS,
    PATIENCE,
    CommandTest,
    graph,
    kinds,
    node,
    of_check,
    python_command,
    sharded_graph,
)

GEMM = graph(node("A", kind="gemm"))


def target(*flags):
    return "--target", "exec:" + python_command("worker.py", *flags)


def is_running(pid):
    try:
        state = Path("/proc", pid, "stat").read_text().rpartition(")")[2].split()[0]
    except OSError:
        return False
    return state not in "ZX"


class JudgingTest(CommandTest):
    def test_a_correct_worker_passes_every_check_that_it_turns_on(self):
        summary = self.fuzz(*target(), "--nodes", "2..16", runs=400, jobs=2, expect=CLEAN)
        self.assertEqual((summary["cases"], summary["findings"], summary["hazards"]), (400, [], []))
        for check in ("permutation", "dependency", "ordering", "budget", "estimate", "drift", "prediction"):
            self.assertGreater(summary["counts"]["checks"][check], 0, check)

    def caught(self, slip, check):
        summary = self.fuzz(*target("--slip", slip), "--nodes", "8..12", runs=100)
        finding = min(of_check(summary, check), key=lambda finding: finding["nodes"])
        self.assertLessEqual(finding["nodes"], 3)
        self.peakfuzz("replay", finding["path"], expect=FINDINGS)
        self.peakfuzz("replay", finding["path"], *target(), expect=CLEAN)
        return kinds(summary["findings"])

    def test_a_worker_that_stops_reporting_has_mended_nothing(self):
        case = self.write("g.json", graph(node("A"), node("B"), outputs=["a", "b"]))
        for check, fault, field, fix in [
            ("drift", ("--slip", "tracks-outputs-as-freed"), "moves", ("--stay",)),
            ("estimate", ("--peak-error", 1), "peak", ()),
        ]:
            path = of_check(self.json("check", case, *target(*fault), expect=FINDINGS), check)[0]["path"]
            silent = target(*fault, "--omit", field)
            self.refused("replay", path, *silent, naming=[f"{check} check"], expect=CANNOT_RUN)
            self.peakfuzz("replay", path, *target(*fix), expect=CLEAN)

    def test_a_slip_in_the_bookkeeping_alone_is_drift(self):
        self.assertEqual(self.caught("tracks-outputs-as-freed", "drift"), {("swap", "drift")})

    def test_a_forgotten_edge_is_ordering(self):
        self.caught("ignores-after", "ordering")

    def test_moves_that_stop_short_of_the_order_are_a_hazard(self):
        summary = self.fuzz(*target("--slip", "hides-last-move"), "--nodes", "4..8", runs=30, expect=CLEAN)
        self.assertEqual(
            [entry["symptom"] for entry in summary["hazards"]], ["the moves don't lead to the returned order"]
        )

    def test_that_hazard_does_not_hide_a_wrong_peak(self):
        path = self.write("g.json", graph(node("A"), node("B"), node("C")))
        worker = target("--slip", "hides-last-move", "--peak-error", 1)
        summary = self.json("replay", path, *worker, expect=FINDINGS)
        self.assertEqual(
            (kinds(summary["hazards"]), kinds(summary["findings"])), ({("swap", "drift")}, {("swap", "estimate")})
        )

    def test_a_relative_python_path_starts_from_where_the_user_is(self):
        (self.folder / "elsewhere").mkdir()
        worker = f'exec:echo "$PYTHONPATH" >{self.folder}/seen; ' + python_command("worker.py")
        self.environment["PYTHONPATH"] = "elsewhere:/kept"
        self.peakfuzz("replay", self.write("g.json", GEMM), "--target", worker)
        self.assertEqual((self.folder / "seen").read_text(), f"{self.folder.resolve()}/elsewhere:/kept\n")

    def test_reorder_shows_the_workers_answer(self):
        path = self.write("g.json", graph(node("A"), node("B")))
        self.assertEqual(self.json("reorder", path, "--method", "swap", *target())["order"], ["B", "A"])


class MisbehaviourTest(CommandTest):
    def survived(self, how, check, *flags):
        """Checks that the worker fails on the second of three cases only, and returns the report of that finding."""
        large = graph(node("A"), node("B", "a", kind="gemm"), node("C", "b"))
        fine = self.write("fine.json", graph(node("A"), node("B"), node("LAST")))
        cases = self.write("first.json", graph(node("A"))), self.write("bad.json", large), fine
        worker = target("--on-gemm", how, "--log", "requests", "--pids", "pids")
        summary = self.json("check", *cases, *worker, *flags, "--jobs", 1, expect=FINDINGS)
        self.assertEqual((summary["cases"], kinds(summary["findings"])), (3, {("swap", check)}))
        self.assertIn("LAST", (self.folder / "requests").read_text())
        path = self.folder / summary["findings"][0]["path"]
        self.assertEqual([spec["kind"] for spec in self.read(path, "case.json")["nodes"]], ["gemm"])
        self.assert_none_left()
        return (path / "report.txt").read_text()

    def assert_none_left(self):
        pids = (self.folder / "pids").read_text().split()
        self.assertTrue(pids)
        self.wait_until(lambda: not any(map(is_running, pids)), "the workers and their children have ended")

    def test_one_that_dies(self):
        self.assertIn("last words", self.survived("die", "crash"))

    def test_one_that_hangs(self):
        # It hangs on every case. A case that it had to answer could miss the short timeout on a busy machine.
        cases = [self.write(f"{name}.json", graph(node("A"), node(name, "a"))) for name in "BC"]
        worker = target("--hang", "--pids", "pids")
        summary = self.json("check", *cases, *worker, "--timeout", "0.2s", "--jobs", 1, expect=FINDINGS)
        self.assertEqual((summary["cases"], kinds(summary["findings"])), (2, {("swap", "timeout")}))
        (finding,) = summary["findings"]
        self.assertEqual(finding["count"], 2)
        self.assertLess(finding["nodes"], 2)
        self.assert_none_left()

    def test_one_that_prints_noise(self):
        self.assertIn("scheduling a gemm", self.survived("babble", "crash"))

    def test_one_that_prints_blank_lines_for_ever(self):
        worker = target("--on-gemm", "stall")
        summary = self.json("replay", self.write("g.json", GEMM), *worker, "--timeout", "0.3s", expect=FINDINGS)
        self.assertEqual(kinds(summary["findings"]), {("swap", "timeout")})

    def test_one_that_never_ends_its_line(self):
        worker = target("--on-gemm", "ramble")
        with self.running("replay", self.write("g.json", GEMM), *worker, "--timeout", "10m") as process:
            _, status, usage = os.wait4(process.pid, 0)
        self.assertEqual(os.waitstatus_to_exitcode(status), FINDINGS)
        self.assertIn("printed a line of over 32 MiB", (self.folder / "stderr").read_text())
        self.assertLess(usage.ru_maxrss, 400 << 10)  # In KiB. The figure starts from the size of this process.

    def test_one_that_never_ends_its_line_on_a_large_graph(self):
        case = sharded_graph(400)
        case["nodes"].append(node("A", kind="gemm"))
        flags = (*target("--on-gemm", "ramble"), "--timeout", "10m")
        said = self.peakfuzz("replay", self.write("g.json", case), *flags, expect=FINDINGS).stderr
        self.assertLess(int(re.search(r"a line of over (\d+) MiB", said)[1]), 100)

    def test_one_that_eats_memory(self):
        self.assertIn("--worker-memory", self.survived("hoard", "crash", "--worker-memory", "64M", "--timeout", "10m"))

    def test_one_that_reports_an_error(self):
        self.assertIn("no gemm, please", self.survived("error", "crash"))

    def test_one_that_breaks_the_protocol(self):
        self.assertIn("order", self.survived("garble", "crash"))

    def test_a_campaign_goes_on_and_counts_the_deaths(self):
        summary = self.fuzz(*target("--on-gemm", "die"), "--nodes", "2..6", runs=60, jobs=2)
        (finding,) = summary["findings"]
        self.assertEqual((summary["cases"], finding["check"]), (60, "crash"))
        self.assertTrue(1 < finding["count"] < 60, finding["count"])

    def test_none_outlives_a_clean_run(self):
        self.fuzz(*target("--pids", "pids"), runs=4, jobs=2, expect=CLEAN)
        self.assert_none_left()

    def test_none_outlives_a_signal(self):
        worker = target("--on-gemm", "hang", "--pids", "pids")
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
            stuck = self.folder / "pids.stuck"
            stuck.unlink(missing_ok=True)
            with self.subTest(number.name):
                with self.running("check", self.write("g.json", GEMM), *worker, "--timeout", "1h") as process:
                    self.wait_until(stuck.exists, "the worker hangs")
                    process.send_signal(number)
                    self.assertNotEqual(process.wait(PATIENCE), CLEAN)
                self.assert_none_left()


class StartTest(CommandTest):
    def cannot_start(self, command, *words):
        self.refused("fuzz", "--runs", 1, "--target", "exec:" + command, naming=words, expect=CANNOT_RUN)

    def test_a_missing_program(self):
        self.cannot_start("./absent", "./absent")

    def test_a_first_line_that_never_ends(self):
        self.cannot_start("cat /dev/zero", "a line of over 32 MiB")

    def test_another_protocol(self):
        self.cannot_start("""echo '{"protocol": 2, "methods": []}'; cat""", "protocol")

    def test_a_worker_that_says_why_it_cannot_run(self):
        self.cannot_start("""echo '{"protocol": 1, "unavailable": "buy a licence"}'""", "buy a licence")
