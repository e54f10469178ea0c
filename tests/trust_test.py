"""Somebody else's finding is data: nothing that it names runs unless the command line says so."""

import os
import shlex
import shutil
import tempfile

from support import BAD_INPUT, CANNOT_RUN, CLEAN, FINDINGS, ROOT, CommandTest, python_command

V1 = ROOT / "tests/fixtures/v1"
WORKER = python_command("worker.py", "--slip", "ignores-after")
OPENERS = (["replay"], ["minimize", "-o", "small.json"])


class TrustTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.mark = self.folder / "ran"
        self.python = self.folder / self.write("python", f'#!/bin/sh\necho "$PWD $*" > {self.mark}')
        self.python.chmod(0o755)

    def own_finding(self):
        summary = self.fuzz("--target", f"exec:touch {self.mark}; {WORKER}", "--fail-fast", runs=2000)
        self.mark.unlink()
        return summary["findings"][0]["path"]

    def strangers_finding(self, **target):
        shutil.copytree(V1 / "finding", self.folder / "f", dirs_exist_ok=True)
        self.write("f/finding.json", self.read("f/finding.json") | {"target": target})
        return "f"

    def assert_needs_trust(self, *arguments, naming):
        message = self.refused(*arguments, naming=[*naming, "--trust"])
        self.assertFalse(self.mark.exists())
        return message

    def test_ones_own_finding_replays_wherever_it_is_copied(self):
        path = self.own_finding()
        self.write(f"{path}/patch-1.py", "mine")
        archive = self.json("inspect", path, "--archive")["archive"]
        merged = self.json("merge", "peakfuzz-out", "--out", "all", expect=FINDINGS)["findings"][0]["path"]
        for copy in (path, archive, merged):
            self.peakfuzz("replay", copy, expect=FINDINGS)
        self.assertTrue(self.mark.exists())

    def test_another_user_is_told_what_it_would_run_and_how_to_go_on(self):
        path = self.own_finding()
        archive = self.json("inspect", path, "--archive")["archive"]
        self.environment["XDG_STATE_HOME"] = self.new_user()
        # Passing it through this user's own commands must not make it theirs.
        repacked = self.json("inspect", archive)["folder"]
        merged = self.json("merge", "peakfuzz-out", "--out", "all", expect=FINDINGS)["findings"][0]["path"]
        for copy in (path, archive, repacked, merged):
            for command in OPENERS:
                self.assert_needs_trust(*command, copy, naming=[copy, "touch"])
        self.peakfuzz("minimize", path, "--test", "true", "-o", "small.json")
        self.peakfuzz("replay", path, "--target", f"exec:{WORKER}", expect=FINDINGS)
        self.peakfuzz("confirm", path, expect=CANNOT_RUN)
        self.assertFalse(self.mark.exists())

        os.rename(self.folder / path, self.folder / "a b;c")
        message = self.assert_needs_trust("replay", "a b;c", "--json", naming=[])
        self.peakfuzz(*shlex.split(message.rpartition(": peakfuzz ")[2]), expect=FINDINGS)
        self.assertTrue(self.mark.exists())

    def test_a_finding_that_has_changed_is_no_longer_ones_own(self):
        path = self.own_finding()
        stored = self.read(path, "finding.json")
        for change in ({"target": f"exec:touch {self.mark}"}, {"folder": "/"}):
            self.write(f"{path}/finding.json", stored | {"target": stored["target"] | change})
            self.assert_needs_trust("replay", path, naming=["changed"])
        self.write(f"{path}/finding.json", stored)
        self.write(f"{path}/case.json", self.read(V1, "graph.json"))
        self.assert_needs_trust("replay", path, naming=["changed"])

    def test_only_the_copies_of_its_own_patches_are_signed(self):
        self.python.write_text(f"#!/bin/sh\nexec {WORKER}")
        patch = self.write("fix.py", "")
        flags = ("--python", self.python, "--patch", patch, "--fail-fast")
        path = self.fuzz(*flags, runs=2000, expect=None)["findings"][0]["path"]
        packed = self.json("inspect", path)["folder"]
        for copy in (path, packed):
            for name in ("patch-notes.txt", "patch-2.py"):
                self.write(f"{copy}/{name}", "mine")
            self.assertTrue(self.json("replay", copy, expect=None)["findings"])
            self.write(f"{copy}/patch-1.py", "theirs")
            self.assert_needs_trust("replay", copy, naming=["changed"])

    def test_an_interpreter_and_a_patch_must_each_be_named_or_trusted(self):
        patch = str(self.folder / self.write("theirs.py", ""))
        path = self.strangers_finding(target="torch", python=str(self.python), patches=[patch], folder="/usr")
        for command in (*OPENERS, ["confirm"]):
            self.assert_needs_trust(*command, path, naming=[str(self.python), patch])
            self.assert_needs_trust(*command, path, "--target", "torch", naming=[str(self.python)])
            self.assert_needs_trust(*command, path, "--python", self.python, naming=[patch])
        self.peakfuzz("replay", path, "--python", self.python, "--patch", self.write("mine.py", ""), expect=CANNOT_RUN)
        folder, *words = self.mark.read_text().split()
        self.assertEqual((folder, words[-1]), (str(self.folder), str(self.folder / "mine.py")))

    def test_it_cannot_have_a_file_of_the_users_packed_or_overwritten(self):
        secret = self.folder / self.write("secret", "a password")
        path = self.strangers_finding(target="torch", patches=[str(secret)])
        (self.folder / path / "confirm.py").symlink_to(secret)
        packed = self.folder / self.json("inspect", path)["folder"]
        self.assertFalse([file for file in packed.iterdir() if b"a password" in file.read_bytes()])
        self.assertEqual(
            self.read(self.json("inspect", path, "--trust")["folder"], "finding.json")["suite"], "schedule"
        )

        self.strangers_finding(target="native")
        (self.folder / path / "report.txt").unlink()
        (self.folder / path / "report.txt").symlink_to(secret)
        self.assertIs(self.json("confirm", path, expect=CANNOT_RUN)["stored"], False)
        self.assertEqual(secret.read_text(), "a password")

    def assert_nowhere(self, secret, *folders):
        files = [file for folder in folders for file in (self.folder / folder).rglob("*") if file.is_file()]
        self.assertTrue(files)
        self.assertEqual([file for file in files if not file.is_symlink() and secret in file.read_bytes()], [])

    def link(self, name, to):
        (self.folder / name).unlink(missing_ok=True)
        (self.folder / name).symlink_to(self.folder / to)

    def test_a_linked_report_or_case_is_not_read(self):
        path = self.strangers_finding(target="native", plants=["third-read-ignored"])
        self.link("f/report.txt", self.write("secret", "a password"))
        self.peakfuzz("replay", path, "--junit", "ci/j.xml", "--markdown", "ci/m.md", expect=FINDINGS)
        self.peakfuzz("inspect", path)
        self.assertIn("link", self.peakfuzz("report", path, expect=BAD_INPUT).stderr)
        self.assert_nowhere(b"a password", "ci", "f", "peakfuzz-debug")

        self.link("f/case.json", self.write("model.json", self.read(V1, "graph.json")))
        for command in ("inspect", "report", "replay", "check"):
            self.refused(command, path, naming=["f/case.json", "link"])
        shutil.move(self.folder / "f", self.folder / "ci")
        self.refused("check", "ci", naming=["f/case.json", "link"])

    def test_a_folder_of_links_to_one_finding_is_that_finding(self):
        (self.folder / "runfiles").mkdir()
        for file in (V1 / "finding").iterdir():
            self.link(f"runfiles/{file.name}", file)
        self.peakfuzz("replay", "runfiles", "--markdown", "m.md", expect=FINDINGS)
        self.assertIn("Replay:", (self.folder / "m.md").read_text())

    def test_a_link_that_was_added_to_ones_own_finding_is_packed_only_on_trust(self):
        path = self.own_finding()
        self.link(f"{path}/notes.txt", self.write("secret", "a password"))
        self.assert_nowhere(b"a password", self.json("inspect", path)["folder"])
        packed = self.folder / self.json("inspect", path, "--trust")["folder"]
        self.assertEqual((packed / "notes.txt").read_text(), "a password")

    def test_another_users_summary_brings_no_cases_from_elsewhere(self):
        corpus = self.enterContext(tempfile.TemporaryDirectory())
        shutil.copy(V1 / "graph.json", corpus)
        self.fuzz("--method", "dfs", "--corpus", corpus, "--out", "run", runs=20, expect=CLEAN)
        self.peakfuzz("merge", "run", "--out", "own")
        self.environment["XDG_STATE_HOME"] = self.new_user()
        self.assertIn(f"Passed over the corpus {corpus}", self.peakfuzz("merge", "run", "--out", "foreign").stdout)
        self.peakfuzz("merge", "run", corpus, "--out", "named")
        self.assertEqual({path.parent.name for path in self.folder.glob("*/corpus")}, {"own", "named"})

    def test_without_a_place_for_the_secret_nothing_is_ones_own(self):
        self.environment["XDG_STATE_HOME"] = str(self.python)
        self.refused("replay", self.own_finding(), naming=["no secret", "XDG_STATE_HOME"])
