"""Each command's output and exit code."""

import gzip
import json

from support import (
    BAD_INPUT,
    CLEAN,
    EXAMPLE,
    EXAMPLE_ESTIMATE,
    FINDING_FILES,
    FINDINGS,
    METHODS,
    RAISE,
    ROOT,
    CommandTest,
    graph,
    kinds,
    node,
    of_check,
    python_command,
)

# The given order holds both large buffers at once, and the best holds one.
WASTEFUL = graph(node("A", size=100), node("B", size=100), node("C", "a"), node("D", "b"), outputs=["c", "d"])
PLANT = ("--plant", "third-read-ignored", "--method", "raise_comms")


class HelpTest(CommandTest):
    def test_each_command_has_help_with_an_example(self):
        overview = self.peakfuzz("--help").stdout
        for command in ("fuzz", "check", "replay", "minimize", "diff", "estimate", "reorder", "generate", "list"):
            self.assertIn(command, overview)
            self.assertIn(f"peakfuzz {command} ", self.peakfuzz(command, "--help").stdout.partition("Examples:")[2])

    def test_version(self):
        self.assertRegex(self.peakfuzz("--version").stdout, r"\d+\.\d+\.\d+")


class ListTest(CommandTest):
    def names(self, topic):
        entries = self.json("list", topic)
        self.assertTrue(all(entry["suite"] for entry in entries))
        readable = self.peakfuzz("list", topic).stdout
        self.assertTrue(all(entry["name"] in readable for entry in entries))
        return {entry["name"] for entry in entries}

    def test_methods(self):
        self.assertLessEqual(set(METHODS), self.names("methods"))

    def test_checks(self):
        checks = "permutation dependency ordering collective-order drift prediction budget estimate parity metamorphic"
        self.assertLessEqual({*checks.split(), "crash", "timeout"}, self.names("checks"))

    def test_faults(self):
        self.assertGreaterEqual(len(self.names("faults")), 20)

    def test_settings(self):
        self.assertIn("reorder_iterative_peak_memory_budget", self.names("settings"))


class GraphCommandTest(CommandTest):
    def test_estimate(self):
        path = self.write("g.json", EXAMPLE)
        self.assertEqual(self.json("estimate", path), EXAMPLE_ESTIMATE)
        self.assertIn("640", self.peakfuzz("estimate", path).stdout)

    def test_estimate_of_an_empty_graph(self):
        self.assertEqual(self.json("estimate", self.write("g.json", graph())), {"peak": 0, "timeline": []})

    def test_reorder_lowers_the_peak(self):
        path = self.write("g.json", WASTEFUL)
        self.assertEqual(self.json("estimate", path)["peak"], 201)
        result = self.json("reorder", path, "--method", "lpmf")
        self.assertEqual((result["order"], result["peak"]), (["A", "C", "B", "D"], 102))

    def test_a_pipeline_starts_each_method_from_the_one_before(self):
        case = self.json("generate", "--family", "sharded", "--nodes", 30, "--seed", 3)
        both = self.json("reorder", self.write("g.json", case), "--method", "dfs+raise_comms")
        first = self.json("reorder", "g.json", "--method", "dfs")["order"]
        case["nodes"].sort(key=lambda spec: first.index(spec["name"]))
        second = self.json("reorder", self.write("h.json", case), "--method", "raise_comms")
        self.assertEqual((second["order"], second["peak"]), (both["order"], both["peak"]))

    def test_a_setting_changes_the_order(self):
        nodes = node("P", size=100), node("C", size=50, kind="collective"), node("W", "c", size=0, kind="wait")
        path = self.write("g.json", graph(node("F", size=0), *nodes))
        for budget, order in ((0, "FPCW"), (1, "CFPW")):
            setting = f"reorder_iterative_peak_memory_budget={budget}"
            self.assertEqual(self.json("reorder", path, "--method", RAISE, "--set", setting)["order"], list(order))

    def test_each_family_gives_a_valid_graph_of_the_size_asked_for(self):
        for family in self.json("list", "families", "--suite", "schedule"):
            with self.subTest(family["name"]):
                text = self.peakfuzz("generate", "--family", family["name"], "--nodes", 25, "--seed", 4).stdout
                self.assertEqual(len(self.json("estimate", "-", stdin=text.encode())["timeline"]), 25)

    def test_the_seed_decides_what_is_generated(self):
        one, same, other = (self.peakfuzz("generate", "--seed", seed).stdout for seed in (1, 1, 2))
        self.assertEqual(one, same)
        self.assertNotEqual(one, other)
        self.peakfuzz("generate", "--seed", 1, "-o", "g.json.gz")
        self.assertEqual(gzip.decompress((self.folder / "g.json.gz").read_bytes()).decode(), one)


class SummaryTest(CommandTest):
    def test_the_native_target_is_clean(self):
        summary = self.fuzz(runs=3000, expect=CLEAN)
        self.assertEqual((summary["cases"], summary["findings"]), (3000, []))
        self.assertIsInstance(summary["seconds"], (int, float))
        self.assertLessEqual(set(METHODS), summary["counts"]["methods"].keys())

    def test_without_json_the_run_says_what_it_covered(self):
        text = self.peakfuzz("fuzz", "--runs", 100, "--seed", 1, "--verbose").stdout
        for word in (*METHODS, "drift", "100"):
            self.assertIn(word, text)

    def test_a_finding_has_its_fields_and_its_files(self):
        (finding,) = of_check(self.fuzz(*PLANT, "--out", "found", runs=1000), "dependency")
        types = {"id": str, "nodes": int, "count": int, "first_seen_seconds": (int, float), "path": str}
        for field, kind in types.items():
            self.assertIsInstance(finding[field], kind, field)
        self.assertEqual((finding["suite"], finding["method"], finding["known"]), ("schedule", "raise_comms", False))
        folder = self.folder / finding["path"]
        self.assertEqual(folder.parent.name, "found")
        self.assertLessEqual(FINDING_FILES, {file.name for file in folder.iterdir()})
        self.assertEqual(len(self.read(folder, "case.json")["nodes"]), finding["nodes"])
        self.assertGreaterEqual(len(self.read(folder, "original.json")["nodes"]), finding["nodes"])
        stored = self.read(folder, "finding.json")
        self.assertLessEqual({"versions", "target", "settings", "evidence"}, stored.keys())
        self.assertEqual(stored["seed"], 1)
        self.assertIn("peakfuzz replay " + finding["path"], (folder / "report.txt").read_text())

    def test_a_hazard_fails_the_run_only_on_request(self):
        summary = self.fuzz("--method", RAISE, runs=500, expect=CLEAN)
        self.assertEqual(kinds(summary["hazards"]), {(RAISE, "collective-order")})
        summary = self.fuzz("--method", RAISE, "--fail-on", "collective-order", runs=500)
        self.assertEqual((kinds(summary["findings"]), summary["hazards"]), ({(RAISE, "collective-order")}, []))
        self.peakfuzz("replay", summary["findings"][0]["path"], expect=FINDINGS)

    def test_a_fixed_setting_holds_for_every_case(self):
        safe = "reorder_iterative_unsafe_collectives_reorder=false"
        self.assertEqual(self.fuzz("--method", RAISE, "--set", safe, runs=500, expect=CLEAN)["hazards"], [])

    def test_check_takes_files_findings_and_folders(self):
        path = of_check(self.fuzz(*PLANT, "--out", "found", runs=1000), "dependency")[0]["path"]
        for given in (f"{path}/original.json", path, "found"):
            self.assertIn(("raise_comms", "dependency"), kinds(self.json("check", given, *PLANT, expect=1)["findings"]))
            self.assertEqual(self.json("check", given)["findings"], [])
        self.assertEqual(self.json("check", path, self.write("g.json", EXAMPLE))["cases"], 2)

    def test_a_flag_of_another_suite_is_refused_whatever_chose_the_suite(self):
        for command in ("check", "replay"):
            for name in ("program.json", "edits.json"):
                self.refused(command, ROOT / "tests/fixtures/v1" / name, "--ranks", 2, naming=["--ranks", "schedule"])

    def test_check_takes_one_suite_at_a_time(self):
        files = [ROOT / "tests/fixtures/v1" / name for name in ("graph.json", "program.json")]
        self.refused("check", *files, naming=["program.json", "one run takes one suite"])

    def test_check_says_when_a_finding_came_from_another_target(self):
        finding = ROOT / "tests/fixtures/v1/finding"
        worker = "exec:" + python_command("worker.py")
        self.assertIn("peakfuzz replay", self.json("check", finding, "--target", worker)["remarks"][0])
        self.assertEqual(self.json("check", finding)["remarks"], [])

    def test_replay_of_something_else_is_bad_input(self):
        self.peakfuzz("replay", "tmp", expect=BAD_INPUT)

    def test_messages_stay_off_standard_output(self):
        result = self.peakfuzz("fuzz", *PLANT, "--runs", 1000, "--seed", 1, "--json", expect=FINDINGS)
        self.assertIn(json.loads(result.stdout)["findings"][0]["path"], result.stderr)
