"""A folder that is used again: the latest run speaks, a cause has one folder, and nothing of the user's is lost."""

import json
import os
import re
import shutil
import tarfile

from support import CANNOT_RUN, CLEAN, ENDLESS, EXAMPLE, FINDINGS, PATIENCE, ROOT, SINK, CommandTest, python_command

METHOD = ("--method", SINK)
FAULT = ("--plant", "last-user-stale", *METHOD)


def counts(summary):
    return summary["cases"], {entry["id"]: entry["count"] for entry in summary["findings"] + summary["hazards"]}


class OutFolderTest(CommandTest):
    def find(self, out="out", seed=1):
        return self.fuzz(*FAULT, "--out", out, runs=300, seed=seed)

    def mend(self, out="out"):
        return self.fuzz(*METHOD, "--out", out, runs=300, expect=CLEAN)

    def merge(self, *folders, expect=FINDINGS):
        return self.json("merge", *folders, "--out", "all", expect=expect)

    def folders(self, pattern):
        return sorted(file.parent.name for file in self.folder.glob(f"{pattern}/finding.json"))

    def page(self, folder):
        html = (self.folder / folder / "index.html").read_text()
        return json.loads(re.search(r'id="data">(.*?)</script>', html)[1])

    def annotate(self, path):
        self.write(f"{path}/notes.txt", "Mine.")
        (self.folder / path / "tries").mkdir()
        self.write(f"{path}/tries/first.py", "Mine too.")
        self.peakfuzz("confirm", path, expect=None)
        with open(self.folder / path / "report.txt", "a") as report:
            report.write("Reported upstream.\n")

    def assert_annotated(self, path):
        folder = self.folder / path
        self.assertEqual((folder / "notes.txt").read_text() + (folder / "tries/first.py").read_text(), "Mine.Mine too.")
        self.assertIn("native passes", self.read(folder, "finding.json")["confirm"]["why"])
        for words in ("In a real compile", "Reported upstream."):
            self.assertEqual((folder / "report.txt").read_text().count(words), 1)

    def test_after_a_fix_the_findings_are_history(self):
        found = self.find()["findings"]
        self.merge("out")
        self.peakfuzz("report", "out")
        self.mend()
        self.assertEqual(counts(self.merge("out", expect=CLEAN)), (300, {}))
        for out in ("out", "all"):
            self.assertEqual({finding["earlier"] for finding in self.page(out)["findings"]}, {True})
            self.assertEqual(self.json("report", out)["findings"], 0)
            self.assertEqual(self.folders(f"{out}/*"), [])
            self.assertEqual(self.folders(f"{out}/history/*"), sorted(finding["id"] for finding in found))
        self.peakfuzz("replay", found[0]["path"], expect=FINDINGS)
        # An upload leaves hidden files behind.
        shutil.rmtree(self.folder / "out/.runs")
        self.merge("out", expect=CLEAN)

    def test_a_cause_keeps_its_folder_with_the_notes_and_the_verdict(self):
        path = self.find()["findings"][0]["path"]
        original = (self.folder / path / "original.json").read_bytes()
        self.annotate(path)
        self.assertIn(path, [finding["path"] for finding in self.find(seed=2)["findings"]])
        self.assert_annotated(path)
        self.mend()
        self.find(seed=3)
        self.assert_annotated(path)
        self.assertEqual(self.read(path, "finding.json")["seed"], 3)
        self.assertEqual(len(self.folders("out/**")), len({name for name in self.folders("out/**") if name[-2] != "-"}))
        self.assertIn(original, [file.read_bytes() for file in (self.folder / path).rglob("original.json")])

    def test_adding_to_a_merge_counts_once_and_keeps_the_notes(self):
        first, second = self.find("first"), self.find("new", seed=2)
        path = self.merge("all", "first")["findings"][0]["path"]
        self.annotate(path)
        expected = counts(self.json("merge", "first", "new", "--out", "both", expect=FINDINGS))
        self.assertEqual(expected[0], first["cases"] + second["cases"])
        for _ in range(3):
            self.assertEqual(counts(self.merge("all", "new")), expected)
            self.assertEqual(self.folders("all/**"), sorted(expected[1]))
            page = self.page("all")
            self.assertEqual([run["cases"] for run in page["runs"]], [expected[0]])
            self.assertEqual({finding["id"]: finding["count"] for finding in page["findings"]}, expected[1])
            self.assert_annotated(path)
            self.refused("merge", "all", "nwe", "--out", "all", naming=["nwe"])

    def test_a_merge_brings_the_notes_and_the_verdict_of_any_run(self):
        runs = {out: self.find(out, seed) for seed, out in enumerate(("a", "b"), 1)}
        cause = runs["a"]["findings"][0]["id"]
        for out in runs:
            shutil.copytree(self.folder / out, self.folder / "annotated")
            self.annotate(f"annotated/{cause}")
            self.merge("annotated", *(runs.keys() - {out}))
            self.assert_annotated(f"all/{cause}")
            for used in ("annotated", "all"):
                shutil.rmtree(self.folder / used)

    def test_a_merge_keeps_two_notes_of_one_name(self):
        for out in ("a", "b"):
            cause = self.find(out)["findings"][0]["id"]
            self.write(f"{out}/{cause}/notes.md", f"From {out}.")
        for _ in range(2):
            self.merge("a", "b")
            notes = sorted(file.read_text() for file in self.folder.glob(f"all/{cause}/notes*.md"))
            self.assertEqual(notes, ["From a.", "From b."])

    def test_a_run_of_another_suite_replaces_nothing(self):
        found = self.find()
        self.fuzz("--suite", "metadata", "--out", "out", runs=5, expect=CLEAN)
        self.assertEqual(counts(self.merge("out")), (305, counts(found)[1]))

    def test_a_run_of_another_suite_does_not_put_a_failure_right(self):
        case = self.write("g.json", EXAMPLE)
        fuzz = ("fuzz", *METHOD, "--runs", 5)
        diff = ("diff", *METHOD, "--runs", 5, "--plant", "ties-by-name")
        for good, bad in [
            (fuzz, (*fuzz, "--tiem")),
            (fuzz, (*fuzz, "--target", "exec:false")),
            (diff, (*diff, "--tiem")),
            (("check", case), ("check", "absent.json")),
            (("check", case), ("check", case, "--target", "exec:false")),
        ]:
            with self.subTest(bad):
                self.peakfuzz(*good, "--out", "out")
                self.assertGreater(self.peakfuzz(*bad, "--out", "out", expect=None).returncode, FINDINGS)
                self.fuzz("--suite", "metadata", "--out", "out", runs=5, expect=CLEAN)
                self.merge("out", expect=CANNOT_RUN)
                self.peakfuzz(*good, "--out", "out")
                self.merge("out", expect=CLEAN)
                shutil.rmtree(self.folder / "out")

    def test_neither_a_diff_nor_a_follow_up_check_replaces_a_search(self):
        found = self.find()["findings"]
        self.peakfuzz("diff", *METHOD, "--runs", 5, "--plant", "ties-by-name", "--out", "out")
        self.refused("check", "out/mistyped", "--out", "out", naming=["mistyped"])
        for path in (found[0]["path"], "out"):
            self.peakfuzz("check", path, *METHOD, "--out", "out")
        self.assertEqual(self.folders("out/*"), sorted(finding["id"] for finding in found))
        self.assertEqual(len(self.merge("out")["findings"]), len(found))
        self.mend()
        self.merge("out", expect=CLEAN)

    def test_a_run_that_is_still_going_is_not_replaced(self):
        with self.running("fuzz", *FAULT, "--runs", ENDLESS, "--jobs", 1, "--out", "out") as process:
            self.wait_until(lambda: self.folders("out/[!.]*"), "there is a finding")
            self.mend()
            self.assertFalse((self.folder / "out/history").exists())
            self.assertIn("has not ended", self.merge("out", expect=CANNOT_RUN)["error"])
            process.kill()
        self.mend()
        self.merge("out", expect=CLEAN)

    def test_a_second_verdict_keeps_the_notes_after_the_first(self):
        path = self.find()["findings"][0]["path"]
        self.annotate(path)
        self.peakfuzz("confirm", path, expect=CANNOT_RUN)
        self.assert_annotated(path)
        # The merged folder has a verdict already when these notes arrive.
        merged = self.merge("out")["findings"][0]["path"]
        with open(self.folder / path / "report.txt", "a") as report:
            report.write("Fixed upstream.\n")
        for _ in range(2):
            self.merge("out")
            report = (self.folder / merged / "report.txt").read_text()
            self.assertEqual((report.count("Fixed upstream."), report.count("In a real compile")), (1, 1))

    def test_a_verdict_on_another_target_is_set_aside(self):
        def find(*more):
            worker = python_command("worker.py", "--peak-error", 1, *more)
            return self.json("check", self.write("g.json", EXAMPLE), "--target", f"exec:{worker}", expect=FINDINGS)

        folder = self.folder / find()["findings"][0]["path"]
        self.annotate(folder)
        self.write(folder / "confirm.py", "The program.")
        find()
        self.assertIn("confirm", self.read(folder, "finding.json"))
        find("--log", "requests")
        self.assertNotIn("confirm", self.read(folder, "finding.json"))
        report = (folder / "report.txt").read_text()
        self.assertEqual(("In a real compile" in report, "Reported upstream." in report), (False, True))
        self.assertFalse((folder / "confirm.py").exists())
        self.assertEqual({file.read_text() for file in folder.glob(".earlier/*/confirm.py")}, {"The program."})

    def test_confirm_keeps_what_a_run_wrote_meanwhile(self):
        folder = self.folder / self.find()["findings"][0]["path"]
        case, stored = (folder / "case.json").read_bytes(), self.read(folder, "finding.json")
        (folder / "case.json").unlink()
        # `confirm` waits at this pipe once it has read finding.json.
        os.mkfifo(folder / "case.json")
        with self.running("confirm", folder) as process:
            with open(folder / "case.json", "wb") as pipe:
                self.write(folder / "finding.json", stored | {"count": 12345})
                pipe.write(case)
            self.assertEqual(process.wait(PATIENCE), CANNOT_RUN)
        after = self.read(folder, "finding.json")
        self.assertEqual((after["count"], "confirm" in after), (12345, True))

    def test_checking_one_finding_leaves_the_others_in_place(self):
        found = self.fuzz(*FAULT, "--plant", "outputs-freed", runs=300)["findings"]
        self.assertGreater(len(found), 1)
        self.peakfuzz("check", found[0]["path"], *METHOD)
        self.assertEqual(self.folders("peakfuzz-out/*"), sorted(finding["id"] for finding in found))

    def test_a_run_that_could_not_start_is_the_latest_too(self):
        case = self.write("g.json", EXAMPLE)
        for command in ("fuzz", "--runs", 5), ("check", case), ("diff", "--runs", 5, "--base-target", "native"):
            with self.subTest(command[0]):
                self.fuzz(*METHOD, "--out", "out", runs=5, expect=CLEAN)
                self.peakfuzz("report", "out")
                self.peakfuzz(*command, "--target", "exec:false", "--out", "out", expect=CANNOT_RUN)
                self.assertIn("first message", self.merge("out", expect=CANNOT_RUN)["error"])
                self.assertIn("first message", self.page("out")["runs"][0]["error"])

    def test_the_latest_diff_speaks(self):
        flags = ("diff", "--method", "dfs", "--runs", 500, "--seed", 1, "--jobs", 1, "--out", "out")
        for _ in range(2):
            broke = self.json(*flags, "--plant", "isolated-node-lost", expect=FINDINGS)["broke"]
        self.assertEqual(self.folders("out/**"), [finding["id"] for finding in broke])
        self.assertEqual(self.merge("out")["cases"], 500)
        self.assertTrue(self.json(*flags, "--base-plant", "isolated-node-lost")["fixed"])
        self.assertEqual(self.folders("out/broke/*"), [])
        self.merge("out", expect=CLEAN)
        self.assertEqual(self.json("report", "out")["findings"], 0)

    def test_a_users_files_are_not_replaced(self):
        cause = self.find("first")["findings"][0]["id"]
        (self.folder / "out" / cause).mkdir(parents=True)
        case = self.write("g.json", EXAMPLE)
        for content in ('{"loss": 0.1}', "not JSON", "[]"):
            self.write("out/summary.json", content)
            diff = ("diff", "--plant", "ties-by-name", "--runs", 1)
            for command in ("fuzz", "--runs", 1), ("check", case), ("merge", "first"), diff:
                self.refused(*command, "--out", "out", naming=["out/summary.json"])
            self.refused("fuzz", "--tiem", "--out", "out", naming=["--tiem"])
            self.assertEqual((self.folder / "out/summary.json").read_text(), content)
        (self.folder / "out/summary.json").unlink()
        self.write(f"out/{cause}/report.txt", "Mine.")
        for _ in range(2):
            self.assertEqual(self.find()["findings"][0]["path"], f"out/{cause}-2")
        self.assertEqual([file.read_text() for file in (self.folder / "out" / cause).iterdir()], ["Mine."])

    def test_folders_of_the_first_release(self):
        """The archive's make.sh has the commands that made them."""
        with tarfile.open(ROOT / "tests/fixtures/reused-folders-v1.tar.gz") as archive:
            archive.extractall(self.folder, filter="data")
        self.assertEqual(counts(self.json("merge", "mended", "--out", "m")), (300, {}))
        self.assertEqual(self.json("report", "mended")["findings"], 0)
        for run in ("twice", "shards"):
            self.assertEqual(self.json("merge", run, "--out", "m", expect=FINDINGS)["cases"], 300)

        before = counts(self.read("all/summary.json"))
        self.assertEqual(len(self.folders("all/*")), 2 * len(before[1]))
        self.assertEqual(counts(self.merge("all")), before)
        self.assertEqual(self.folders("all/*"), sorted(before[1]))
        for cause in before[1]:
            self.assertIn("confirm", self.read("all", cause, "finding.json"))
            self.assertEqual((self.folder / "all" / cause / "notes.txt").read_text(), "Mine.\n")
        self.assertEqual(sorted(counts(self.find("twice"))[1]), self.folders("twice/*"))
