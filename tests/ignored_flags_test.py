"""A command refuses a flag that it would ignore."""

from support import CommandTest, graph, node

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

    def test_a_suite_takes_no_flag_of_another(self):
        self.refused("fuzz", "--suite", "program", "--ranks", 2, naming=["--ranks is for the schedule suite only"])
        self.refused("fuzz", "--suite", "metadata", "--cost", naming=["--cost is for the schedule suite only"])
        self.refused("fuzz", "--suite", "program", "--engine", "exhaustive", naming=["has no exhaustive engine"])
