"""`fuzz --profile`. No test here depends on how quick anything is."""

from support import CLEAN, CommandTest, python_command

PHASES = ["generating", "target", "checking", "minimizing"]


class ProfileTest(CommandTest):
    def test_each_engine_books_time_to_each_phase(self):
        for engine in ("random", "libfuzzer"):
            with self.subTest(engine):
                summary = self.fuzz("--profile", "--engine", engine, "--plant", "last-user-stale", runs=2000)
                self.assertEqual([phase for phase, seconds in summary["profile"].items() if seconds > 0], PHASES)

    def test_each_suite_and_a_worker_book_their_target(self):
        suites = sorted({fault["suite"] for fault in self.json("list", "faults")})  # Those that have a native target.
        for flags in (*(["--suite", suite] for suite in suites), ["--target", "exec:" + python_command("worker.py")]):
            with self.subTest(flags):
                self.assertGreater(self.fuzz("--profile", *flags, runs=20, expect=None)["profile"]["target"], 0)

    def test_no_time_is_booked_twice(self):
        summary = self.fuzz("--profile", "--method", "bfs", runs=2000, expect=CLEAN)
        self.assertLessEqual(sum(summary["profile"][phase] for phase in PHASES[:3]), summary["seconds"] + 0.001)
        self.assertIn("Time of all jobs: generating", self.peakfuzz("fuzz", "--profile", "--runs", 1).stdout)

    def test_it_changes_nothing_else(self):
        plain, profiled = (self.fuzz(*flag, runs=500, expect=CLEAN) for flag in ([], ["--profile"]))
        self.assertNotIn("profile", plain)
        self.assertEqual(plain["counts"], profiled["counts"])
