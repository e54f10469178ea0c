"""Somebody else's finding is data: nothing that it names runs unless the command line says so."""

import os
import shlex
import shutil

from support import BAD_INPUT, CANNOT_RUN, FINDINGS, ROOT, CommandTest, python_command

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
        self.write(f"{path}/notes.txt", "mine")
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
        for name in ("patch-1.py", "case.json"):
            self.write(f"{path}/{name}", self.read(V1, "graph.json"))
            self.assert_needs_trust("replay", path, naming=["changed"])
            (self.folder / path / name).unlink()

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

    def test_without_a_place_for_the_secret_nothing_is_ones_own(self):
        self.environment["XDG_STATE_HOME"] = str(self.python)
        self.peakfuzz("replay", self.own_finding(), expect=BAD_INPUT)
