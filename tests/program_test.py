"""The program suite on installed releases, from cases that show each known fault to `confirm` and `diff`."""

import re
import subprocess

from support import CANNOT_RUN, CLEAN, FINDINGS, PATIENCE, PROGRAMS, RAISE, ROOT, CommandTest, kinds, torch_python

CASES = ROOT / "corpus/known/programs"
REUSE = "memory_plan_reuse"
VIEW_FAULT = ("compute_dependencies", "wrong-value")
NOT_FREED = "a partition frees a name that it was not given"
NOT_PASSED = "a partition uses a name that it was not given"
NOT_ALLOCATED = "a name is never allocated"


class ProgramTest(CommandTest):
    def check(self, release, *flags):
        summary = self.json("check", CASES, "--python", torch_python(release), "--jobs", 1, *flags, expect=FINDINGS)
        return summary["findings"]

    def unbound(self, findings):
        return {finding["symptom"] for finding in findings if finding["check"] == "unbound-name"}

    def assert_scripts_fail(self, release, findings):
        scripts = [self.folder / finding["path"] / "repro.py" for finding in findings]
        command = [torch_python(release), "-I", PROGRAMS / "run_scripts.py", *scripts]
        subprocess.run(command, check=True, capture_output=True, cwd=self.folder, timeout=PATIENCE)
        for script, finding in zip(scripts, findings, strict=True):
            expected = "UnboundLocalError" if finding["check"] == "unbound-name" else "FAILED (failures=1)"
            self.assertRegex(script.with_suffix(".py.log").read_text(), f"NameError|{re.escape(expected)}", script)

    def test_the_native_pipeline_compiles_them_all(self):
        summary = self.json("check", CASES, ROOT / "tests/fixtures/v1/program.json")
        self.assertEqual(summary["findings"] + summary["hazards"], [])

    def test_2_14_returns_wrong_numbers_and_a_real_compile_agrees(self):
        findings = self.check("2.14.1")
        self.assertEqual(kinds(findings), {VIEW_FAULT, (RAISE, "wrong-value"), (REUSE, "reuse-peak")})
        self.assert_scripts_fail("2.14.1", findings)
        for finding in findings:
            with self.subTest(finding["id"]):
                self.assertIs(self.json("confirm", finding["path"], expect=FINDINGS)["confirmed"], True)

    def test_2_9_has_lost_two_partition_faults_and_kept_one(self):
        findings = self.check("2.9.1")
        self.assertEqual(self.unbound(findings), {NOT_PASSED})
        (finding,) = (finding for finding in findings if finding["check"] == "unbound-name")
        verdict = self.json("confirm", finding["path"], expect=CANNOT_RUN)
        self.assertIsNone(verdict["confirmed"])
        self.assertIn("GPU", verdict["why"])

    def test_2_8_has_all_three_and_a_patch_from_inside_the_compile_mends_one(self):
        findings = self.check("2.8.0")
        self.assertEqual(self.unbound(findings), {NOT_FREED, NOT_PASSED, NOT_ALLOCATED})
        self.assert_scripts_fail("2.8.0", [finding for finding in findings if finding["check"] == "unbound-name"])
        (finding,) = (finding for finding in findings if finding["symptom"] == NOT_FREED)
        self.peakfuzz("replay", finding["path"], "--patch", PROGRAMS / "mend_signature.py", expect=CLEAN)
