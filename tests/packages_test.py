"""The tarball and the wheel, outside the checkout. tools/test-packages has the slow checks."""

import json
import os
import re
import shutil
import subprocess
import tarfile
import tempfile
import unittest
from pathlib import Path

import pytest

from support import CLEAN, FINDINGS, PATIENCE, PROGRAMS, RAISE, ROOT, torch_python


def output(*command, expect=CLEAN, **options):
    result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, **options)
    if result.returncode != expect:
        raise AssertionError(f"{command} exited with {result.returncode}\n{result.stdout}\n{result.stderr}")
    return result.stdout


class PackagesTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="with space ")))
        cls.tarball, wheel = output(ROOT / "tools/package", "--out", cls.folder).splitlines()
        cls.programs = cls.folder / "venv/bin"
        output(torch_python("2.14.1"), "-m", "venv", "--system-site-packages", "--without-pip", cls.folder / "venv")
        output("pip", "--python", cls.programs / "python", "install", "--no-index", "--no-compile", wheel)

    def outside(self, *command, expect=CLEAN, **variables):
        """Runs it with nothing on PATH."""
        return output(
            *command, expect=expect, cwd=self.folder, env={"PATH": "/nowhere", "HOME": self.folder, **variables}
        )

    def test_the_tarball_needs_only_glibc_and_finds_a_fault(self):
        with tarfile.open(self.tarball) as archive:
            archive.extractall(self.folder, filter="data")
        top = Path(self.tarball.removesuffix(".tar.gz"))
        self.assertIn("Apache License", (top / "LICENSE").read_text())
        headers = output(ROOT / "tools/env", "llvm-readelf", "--dynamic", "--version-info", top / "peakfuzz")
        self.assertNotRegex(headers, "RPATH|RUNPATH|libstdc|libgcc|libz|libarchive|libmd|libiconv")
        self.assertLessEqual(max(map(int, re.findall(r"GLIBC_2\.(\d+)", headers))), 28)
        flags = ("--plant", "last-user-stale", "--runs", "300", "--seed", "1", "--jobs", "1")
        for engine in ("random", "libfuzzer"):
            self.assertIn(
                "drift in", self.outside(top / "peakfuzz", "fuzz", "--engine", engine, *flags, expect=FINDINGS)
            )

    def test_the_version_names_the_commit(self):
        commit = output("git", "rev-parse", "HEAD", cwd=ROOT)[:12] if (ROOT / ".git").exists() else r"\w+"
        version = Path(self.tarball).name.split("-")[1]
        for command in ([self.programs / "peakfuzz"], [self.programs / "python", "-m", "peakfuzz"]):
            self.assertRegex(self.outside(*command, "--version"), rf"^peakfuzz {version} \(commit {commit}\)\n$")

    def test_the_wheel_tests_the_environment_that_it_is_in(self):
        case = ROOT / "corpus/known/cases/ordering-raise.json"
        flags = ("--target", "torch", "--method", RAISE, "--jobs", "1", "--json")
        summary = json.loads(self.outside(self.programs / "peakfuzz", "check", case, *flags, expect=FINDINGS))
        self.assertRegex(summary["target"], r"^torch 2\.14\.1")
        stored = json.loads((self.folder / summary["findings"][0]["path"] / "finding.json").read_text())
        self.assertEqual(Path(stored["target"]["python"]).parent, self.programs)

    def test_the_package_loads_without_torch_and_has_its_public_names(self):
        code = "import sys; from peakfuzz import *; print(callable(capture), callable(check), 'torch' in sys.modules)"
        self.assertEqual(self.outside(self.programs / "python", "-c", code), "True True False\n")

    def test_check_and_the_python_example_under_pytest(self):
        shutil.copytree(ROOT / "examples/python", self.folder / "tests")
        shutil.copy(PROGRAMS / "passes_under_pytest.py", self.folder / "tests/test_check.py")
        # pytest is pure Python, so the wheel's interpreter can borrow it from this environment.
        home = pytest.__path__[0]
        python = self.programs / "python"
        command, path = (python, "-B", "-m", "pytest", "-q", "tests", "-k"), str(Path(home).parent)
        report = self.outside(*command, "not lifts_an_all_reduce", PYTHONPATH=path)
        self.assertRegex(report.splitlines()[-1], r"^[23]\d passed")
        # Only a scheduler pass needs a C++ compiler, with which every finding costs a cold compile.
        compiler = Path(torch_python("2.14.1")).with_name("g++")
        report = self.outside(*command, "lifts_an_all_reduce", PYTHONPATH=path, CXX=compiler, PATH=os.environ["PATH"])
        self.assertRegex(report.splitlines()[-1], r"^1 passed")

    def test_serve_makes_a_worker_whose_findings_replay(self):
        script = "import peakfuzz\n\npeakfuzz.serve(lambda graph: graph['nodes'][::-1])\n"
        (self.folder / "mine.py").write_text(script)
        flags = ("--target", "exec:venv/bin/python mine.py", "--runs", "20", "--seed", "1", "--jobs", "1", "--json")
        summary = json.loads(self.outside(self.programs / "peakfuzz", "fuzz", *flags, expect=FINDINGS))
        self.assertEqual(summary["sources"]["lambda"]["line"], 3)
        self.outside(self.programs / "peakfuzz", "replay", summary["findings"][0]["path"], expect=FINDINGS)
