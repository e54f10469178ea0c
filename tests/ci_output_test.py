"""--junit, --sarif and --markdown."""

import re
import shlex
import subprocess
import urllib.parse
from xml.etree import ElementTree

from support import (
    BINARY,
    CANNOT_RUN,
    CLEAN,
    ENDLESS,
    EXAMPLE,
    FINDINGS,
    PATIENCE,
    PROGRAMS,
    RAISE,
    ROOT,
    SINK,
    CommandTest,
    python_command,
    torch_python,
)

FILES = ("--junit", "ci/junit.xml", "--sarif", "ci/log.sarif", "--markdown", "ci/page.md")
STALE = ("--plant", "last-user-stale")


class CiOutputTest(CommandTest):
    def junit(self, outcome):
        """The elements of that kind, by the name of their test. The totals must agree."""
        [suite] = ElementTree.parse(self.folder / "ci/junit.xml").getroot()
        for total, path in [("tests", "testcase"), ("failures", "*/failure"), ("errors", "*/error")]:
            self.assertEqual(int(suite.get(total)), len(suite.findall(path)))
        return {case.get("name"): case.find(outcome) for case in suite.findall(f"testcase[{outcome}]")}

    def sarif(self):
        log = self.read("ci/log.sarif")
        self.assertEqual(log["version"], "2.1.0")
        [run] = log["runs"]
        for result in run.get("results", []):
            self.assertEqual(run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"], result["ruleId"])
        return run

    def place(self, result):
        location = result["locations"][0]["physicalLocation"]
        path = urllib.parse.unquote(urllib.parse.urlparse(location["artifactLocation"]["uri"]).path)
        return path, location["region"]["startLine"]

    def page(self):
        return (self.folder / "ci/page.md").read_text()

    def test_findings_fail_and_hazards_do_not(self):
        summary = self.fuzz(*STALE, *FILES, runs=300)
        failures = self.junit("failure")
        self.assertCountEqual(failures, [finding["id"] for finding in summary["findings"]])
        self.assertCountEqual(self.junit("skipped"), [hazard["id"] for hazard in summary["hazards"]])
        for finding in summary["findings"]:
            report = (self.folder / finding["path"] / "report.txt").read_text()
            self.assertEqual(failures[finding["id"]].text, report)
            self.assertIn(report, self.page())
        levels = [result["level"] for result in self.sarif()["results"]]
        self.assertEqual(levels, ["error"] * len(summary["findings"]) + ["warning"] * len(summary["hazards"]))
        self.assertIn("warning", levels)
        for method, source in summary["sources"].items():
            self.assertIn(method, (ROOT / source["file"]).read_text())

    def test_known_findings_are_skipped_and_suppressed(self):
        self.fuzz(*STALE, "--method", SINK, "--write-known", "known.json", runs=300)
        summary = self.fuzz(*STALE, "--method", SINK, "--known", "known.json", *FILES, runs=300, expect=CLEAN)
        self.assertEqual(self.junit("failure"), {})
        self.assertIn(summary["findings"][0]["id"], self.junit("skipped"))
        self.assertTrue(self.sarif()["results"][0]["suppressions"])
        self.assertIn("no new findings", self.page())

    def test_a_clean_run_has_a_passing_test_for_each_method(self):
        self.fuzz("--method", "dfs", "--method", "bfs", *FILES, runs=20, expect=CLEAN)
        cases = ElementTree.parse(self.folder / "ci/junit.xml").findall("*/testcase")
        self.assertEqual([(case.get("name"), len(case)) for case in cases], [("bfs", 0), ("dfs", 0)])
        self.assertEqual((self.sarif()["results"], self.sarif()["invocations"][0]["executionSuccessful"]), ([], True))

    def test_each_command_with_a_summary_writes_them(self):
        finding = self.fuzz(*STALE, "--method", SINK, "--out", "out", runs=300)["findings"][0]["path"]
        for command in (
            ("check", finding, *STALE),
            ("replay", finding),
            ("merge", "out", "--out", "all"),
            ("diff", *STALE, "--method", SINK, "--runs", 300, "--seed", 1, "--jobs", 1),
        ):
            with self.subTest(command[0]):
                findings = self.json(*command, "--junit", "ci/junit.xml", expect=FINDINGS)["findings"]
                self.assertCountEqual(self.junit("failure"), [finding["id"] for finding in findings])
                (self.folder / "ci/junit.xml").unlink()

    def test_a_run_that_could_not_be_made_replaces_a_green_report(self):
        for flags in (("--target", "exec:echo oh '<no>' >&2"), ("--runs", 1, "--shard", "1/2")):
            self.fuzz("--method", "dfs", *FILES, runs=5, expect=CLEAN)
            self.peakfuzz("fuzz", *flags, "--jobs", 1, *FILES, expect=CANNOT_RUN)
            self.assertEqual(len(self.junit("error")), 1)
            self.assertFalse(self.sarif()["invocations"][0]["executionSuccessful"])
            self.assertIn("could not run", self.page())
            self.assertNotIn("results", self.sarif())

    def assert_not_green(self, words):
        [error] = self.junit("error").values()
        self.assertIn(words, error.get("message"))
        self.assertFalse(self.sarif()["invocations"][0]["executionSuccessful"])
        self.assertNotIn("results", self.sarif())
        self.assertIn("could not run", self.page())

    def test_a_bad_command_line_replaces_a_green_report(self):
        for words in (("fuzz", "--tiem"), ("fuzz", "--runs", "many"), ("fuz",), ("check",), ("fuzz", "--seed", "")):
            with self.subTest(words):
                self.fuzz("--method", "dfs", *FILES, runs=5, expect=CLEAN)
                message = self.refused(*words, *FILES, naming=[])
                self.assert_not_green(message.removeprefix("peakfuzz: ").strip())

    def test_a_command_line_that_does_not_parse_replaces_no_file_of_the_users(self):
        contents = "# Notes", b"\x1f\x8b\0", '<?xml version="1.0"?>\n<testsuites name="pytest"/>', '{"runs": [{}]}'
        for content in contents:
            before = (self.folder / self.write("mine", content)).read_bytes()
            for command, flag in ("replay", "--junit"), ("check", "--markdown"), ("chek", "--sarif"):
                self.refused(command, flag, "mine", naming=[])
                self.assertEqual((self.folder / "mine").read_bytes(), before)
        self.refused("check", "--markdown", self.write("empty", ""), naming=[])
        self.assertIn("could not run", (self.folder / "empty").read_text())

    def test_a_kill_or_a_closed_pipe_leaves_no_green_report(self):
        endless = ("fuzz", *STALE, "--runs", ENDLESS, "--jobs", 1, *FILES, "--out")
        self.fuzz("--method", "dfs", *FILES, runs=5, expect=CLEAN)
        with self.running(*endless, "killed"):
            self.wait_until(lambda: list(self.folder.glob("killed/*/finding.json")), "there is a finding")
        self.assert_not_green("has not ended")
        self.assertIn("has not ended", self.json("merge", "killed", "--out", "all", expect=CANNOT_RUN)["error"])
        self.assertIn("has not ended", self.peakfuzz("report", "killed").stderr)

        self.fuzz("--method", "dfs", *FILES, runs=5, expect=CLEAN)
        self.shell(*endless, "piped", redirection="2>&1 | head -1")
        self.assert_not_green("has not ended")

    def shell(self, *arguments, redirection):
        command = f"{shlex.join([str(BINARY), *map(str, arguments)])} {redirection}"
        subprocess.run(command, shell=True, cwd=self.folder, env=self.environment, timeout=PATIENCE, check=True)

    def test_a_log_that_the_shell_appends_to_keeps_its_lines(self):
        for path, redirection in ("/dev/stdout", ">>"), ("/dev/stderr", "2>>"), ("/dev/fd/3", "3>>"), ("-", ">>"):
            with self.subTest(path):
                log = self.folder / self.write("ci.log", "an earlier step\n")
                self.shell(
                    "fuzz", "--method", "dfs", "--runs", 5, "--markdown", path, redirection=redirection + "ci.log"
                )
                self.assertTrue(log.read_text().startswith("an earlier step\n## peakfuzz: no findings"))
                self.assertEqual(log.read_text().count("## peakfuzz"), 1)

    def test_a_report_replaces_no_input(self):
        case, patch = self.write("g.json", EXAMPLE), self.write("fix.py", "my fix")
        self.refused("check", "--junit", case, "other.json", naming=["--junit", "peakfuzz.graph"])
        self.refused("check", "--junit", case, naming=["CASE"])
        self.refused("fuzz", "--patch", patch, "--markdown", "./" + patch, naming=["--markdown", "another argument"])
        self.refused("export", case, "-o", case, naming=["the graph itself"])
        self.refused("fuzz", "--sarif", "-", "--json", naming=["--sarif", "--json"])
        self.assertEqual((self.read(case), (self.folder / patch).read_text()), (EXAMPLE, "my fix"))

    def test_a_report_replaces_only_a_report_of_its_kind(self):
        run = ("fuzz", "--method", "dfs", "--runs", 5)
        for flag in ("--junit", "--markdown", "--sarif", "--coverage"):
            self.refused(*run, flag, self.write("mine", "# Notes\n"), naming=[flag, "mine", "must not be replaced"])
            self.assertEqual((self.folder / "mine").read_text(), "# Notes\n")
        self.peakfuzz(*run, "--junit", self.write("other.xml", '<?xml version="1.0"?>\n<testsuites name="pytest"/>'))
        self.environment["GITHUB_STEP_SUMMARY"] = str(self.folder / "mine")
        self.peakfuzz(*run, "--markdown", "mine")

    def test_a_case_replaces_no_file_of_another_format(self):
        case, known = self.write("g.json", EXAMPLE), self.read(ROOT, "tests/fixtures/v1/known.json")
        for command in ("generate",), ("export", case), ("minimize", case, "--test", "true"):
            self.refused(*command, "-o", self.write("k.json", known), naming=["k.json", "peakfuzz.known"])
            self.assertEqual(self.read("k.json"), known)
        self.peakfuzz("generate", "-o", case)

    def test_sarif_has_suppressions_on_every_result_and_a_fingerprint_for_each_cause(self):
        self.fuzz(*STALE, "--method", SINK, "--write-known", "known.json", runs=300)
        hashes = []
        for seed in (1, 2):
            self.fuzz(*STALE, "--known", "known.json", *FILES, runs=300, seed=seed, expect=None)
            results = self.sarif()["results"]
            self.assertEqual({len(result["suppressions"]) for result in results}, {0, 1})
            prints = [result["partialFingerprints"] for result in results]
            hashes.append({one["peakfuzzCause/v1"]: one["primaryLocationLineHash"] for one in prints})
            self.assertEqual(len(set(hashes[-1].values())), len(results))
        both = hashes[0].keys() & hashes[1].keys()
        self.assertTrue(both)
        self.assertEqual([hashes[0][cause] for cause in both], [hashes[1][cause] for cause in both])

    def test_a_file_that_cannot_be_written_is_refused_at_once(self):
        self.refused("fuzz", "--time", "1h", "--sarif", "tmp", naming=["tmp", "folder"])

    def test_a_workers_words_stay_text(self):
        name = '<b>|"&\x01 ]]> ``` [x](y) {0} @me \uffff\n# z'
        target = "exec:" + python_command("worker.py", "--on-gemm", "error", "--name", name)
        self.fuzz("--target", target, "--out", "a b#c", *FILES, runs=100)
        self.assertEqual(len(self.junit("failure")), 1)
        [result] = self.sarif()["results"]
        self.assertEqual(self.place(result), (str(PROGRAMS / "worker.py"), 1))
        self.assertIn("a%20b%23c/", result["relatedLocations"][0]["physicalLocation"]["artifactLocation"]["uri"])
        self.assertIn(r"\[x\](y) {{0}}", result["message"]["text"])
        prose, fence, _ = self.page().split("````", 2)
        self.assertIn("crash in", fence)
        [row] = [line for line in prose.splitlines() if "**new**" in line]
        self.assertEqual(re.sub(r"[^|<\[`@#]", "", re.sub(r"\\.", "", row)), "|" * 7)
        self.assertNotIn("<b>", re.sub(r"\\.", "", prose))

    def test_sarif_points_at_pytorchs_pass_or_at_the_patch_that_replaced_it(self):
        patch = "from torch._inductor import comms\n\ncomms.sink_waits = lambda snodes: snodes[::-1]\n"
        flags = ("--python", torch_python("2.14.1"), "--patch", self.write("my patch.py", patch), "--jobs", 1)
        case = ROOT / "corpus/known/cases/ordering-raise.json"
        self.peakfuzz("check", case, "--method", RAISE, "--method", "sink_waits", *flags, *FILES, expect=FINDINGS)
        results = self.sarif()["results"]
        places = {result["locations"][0]["logicalLocations"][0]["name"]: self.place(result) for result in results}
        self.assertEqual(places["sink_waits"], ("my patch.py", 3))
        path, line = places[RAISE]
        self.assertIn(f"def {RAISE}(", (self.folder / path).read_text().splitlines()[line - 1])
