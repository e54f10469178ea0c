"""A command refuses a flag that it would ignore."""

from support import CANNOT_RUN, CLEAN, ROOT, CommandTest, graph, node, python_command

PLANT = ("--plant", "third-read-ignored", "--method", "raise_comms")


class IgnoredFlagsTest(CommandTest):
    def test_a_command_has_only_its_own_flags(self):
        case = self.write("g.json", graph(node("A")))
        for command in ("estimate", case), ("reorder", case, "--method", "bfs"), ("inspect", case):
            with self.subTest(command[0]):
                self.refused(*command, "--fail-on", "drift", naming=["--fail-on"])

    def test_a_mode_that_runs_no_target_takes_no_flag_for_one(self):
        case = self.write("g.json", graph(node("A")))
        (self.folder / "cases").mkdir()
        for command in ("minimize", case, "--test", "true", "-o", "m.json"), ("corpus", "merge", "cases", "--out", "c"):
            self.peakfuzz(*command)
            for flag, value in ("--target", "native"), ("--python", "python3"), ("--method", "bfs"), ("--ranks", 2):
                with self.subTest(command=command[0], flag=flag):
                    self.refused(*command, flag, value, naming=[f"{flag} would have no effect"])

    def test_a_finding_runs_its_own_method(self):
        path = self.fuzz(*PLANT, runs=2000)["findings"][0]["path"]
        self.refused("replay", path, "--method", "bfs", naming=["--method would have no effect"])
        self.refused("confirm", path, "--fail-on", "drift", naming=["--fail-on would have no effect"])
        self.peakfuzz("replay", path, "--method", "raise_comms", expect=1)

    def test_a_target_takes_no_flag_of_another(self):
        case = self.write("g.json", graph(node("A")))
        commands = ("fuzz", "--runs", 1), ("check", case), ("replay", case), ("estimate", case), ("inspect", case)
        for command in (*commands, ("diff", "--runs", 1, "--plant", "ties-by-name")):
            for flag, value in ("--python", "python3"), ("--timeout", "1s"), ("--worker-memory", "1G"):
                with self.subTest(command=command[0], flag=flag):
                    self.refused(*command, "--target", "native", flag, value, naming=[f"{flag} would have no effect"])
        worker = "exec:" + python_command("worker.py")
        self.refused("check", case, "--target", worker, "--python", "python3", naming=["--python would have no effect"])
        self.refused("diff", "--base-target", "native", "--base-python", "python3", naming=["--base-python would"])
        self.peakfuzz("minimize", case, "--test", "true", "--timeout", "1m", "-o", "m.json")

    def test_the_exhaustive_engine_takes_no_other_source_of_cases(self):
        for flag, value in ("--family", "sharded"), ("--corpus", "cases"), ("--seed", 1):
            self.refused("fuzz", "--engine", "exhaustive", "--nodes", 1, flag, value, naming=[f"{flag} would have no"])
        capture = ROOT / "tests/fixtures/v1/capture"
        self.refused("fuzz", "--corpus", capture, "--family", "sharded", "--runs", 1, naming=["--family would have no"])

    def test_inspect_runs_no_target_for_a_finding_that_it_only_packs(self):
        path = self.fuzz("--plant", "input-writes-dead", runs=200)["findings"][0]["path"]
        for flag, value in ("--target", "torch"), ("--python", "python3"), ("--set", "a=1"), ("--time", "1s"):
            self.refused("inspect", path, flag, value, naming=[f"{flag} would have no effect"])

    def test_a_method_that_no_case_reached_is_listed(self):
        for suite in ("schedule", "program", "metadata"):
            with self.subTest(suite):
                long = self.fuzz("--suite", suite, runs=600, expect=CLEAN)
                short = self.fuzz("--suite", suite, runs=1, seed=2, expect=CLEAN)
                self.assertEqual(long["not_tested"], [])
                missed = long["counts"]["methods"].keys() - short["counts"]["methods"].keys()
                self.assertEqual({gap["what"] for gap in short["not_tested"]}, missed)
                self.assertTrue(missed or suite == "metadata")

    def test_a_run_that_reached_no_method_that_it_names_is_not_green(self):
        program = ROOT / "tests/fixtures/v1/program.json"
        for command in ("check", "replay"):
            summary = self.json(command, program, "--method", "dfs", expect=CANNOT_RUN)
            self.assertIn("dfs", [gap["what"] for gap in summary["not_tested"]])

    def test_a_suite_takes_no_flag_of_another(self):
        self.refused("fuzz", "--suite", "program", "--ranks", 2, naming=["--ranks is for the schedule suite only"])
        self.refused("fuzz", "--suite", "metadata", "--cost", naming=["--cost is for the schedule suite only"])
        self.refused("fuzz", "--suite", "program", "--engine", "exhaustive", naming=["has no exhaustive engine"])
        self.refused("fuzz", "--suite", "metadata", "--fail-on", "drift", naming=["--fail-on drift", "no such check"])
