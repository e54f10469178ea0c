"""Values are taken as other tools take them."""

import json

from support import CLEAN, EXAMPLE, FINDINGS, ROOT, CommandTest, python_command

FINDING = ROOT / "tests/fixtures/v1/finding"


class SpellingsTest(CommandTest):
    def test_a_time_in_several_units_and_a_size_with_its_b(self):
        worker = ("--target", "exec:" + python_command("worker.py"))
        self.fuzz(*worker, "--time", "1h30m", "--timeout", "1m30s", "--worker-memory", "4GB", runs=2, expect=CLEAN)
        self.refused("fuzz", "--time", "1h30", naming=["--time", "1h30m"])

    def test_names_between_commas(self):
        summary = self.fuzz("--method", "dfs,bfs+lpmf", "--method", "lpmf", runs=5, expect=CLEAN)
        self.assertLessEqual({"dfs", "bfs+lpmf", "lpmf"}, summary["counts"]["methods"].keys())
        self.fuzz("--plant", "outputs-freed,ties-by-name", "--fail-on", "parity,collective-order", runs=20)
        rows = self.json("inspect", self.write("g.json", EXAMPLE), "--method", "dfs,bfs")["methods"]
        self.assertEqual([row["method"] for row in rows], ["given", "dfs", "bfs", "optimal"])
        self.refused("fuzz", "--method", "dfs,", naming=["--method", "empty name"])

    def test_a_dash_is_standard_output(self):
        case = self.write("g.json", EXAMPLE)
        for command in ("generate", "--seed", 1), ("export", case), ("minimize", FINDING / "original.json", "--test=:"):
            with self.subTest(command[0]):
                file = f"{command[0]}.json"
                self.peakfuzz(*command, "-o", file)
                for path in ("-", "/dev/stdout"):
                    self.assertEqual(json.loads(self.peakfuzz(*command, "-o", path).stdout), self.read(file))
        self.assertEqual(json.loads(self.peakfuzz("check", case, "--sarif", "-").stdout)["version"], "2.1.0")
        for flag in ("--out", "--write-known"):
            self.refused("check", case, flag, "-", naming=[flag])
        self.assertFalse((self.folder / "-").exists())

    def test_a_report_stands_for_its_finding(self):
        path = self.fuzz("--plant", "outputs-freed", "--method", "estimate", runs=50)["findings"][0]["path"]
        report = f"{path}/report.txt"
        self.assertEqual(self.json("replay", report, expect=FINDINGS)["findings"][0]["path"], path)
        self.assertEqual(self.json("check", report)["cases"], 1)
        self.peakfuzz("minimize", report, "-o", "small.json")
        self.assertTrue(path.endswith(self.json("inspect", report)["finding"]))
        self.assertTrue(self.json("confirm", report, expect=None)["stored"])
        self.assertEqual(self.json("report", report)["findings"], 1)
