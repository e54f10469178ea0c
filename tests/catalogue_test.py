"""The catalogue of bugs, its fixes, and what counts as a known bug."""

import collections
import difflib
import json
import runpy
import subprocess
from pathlib import Path

from browser import PageTest
from compile_support import CompileTest, on
from support import CANNOT_RUN, CLEAN, FINDINGS, PATIENCE, RAISE, ROOT, CommandTest, kinds, torch_python

BUGS = ROOT / "corpus/bugs"
CATALOGUE = {path.parent.name: json.loads(path.read_bytes()) for path in BUGS.glob("*/bug.json")}
OUTLIVES = "outlives the fix of a similar bug"
SEARCH = ("--method", RAISE, "--nodes", "2..12", "--runs", 300, "--seed", 1, "--jobs", 1)
# The predicted peak is halved once the group has moved, which is just where the stale group peak shows too.
HALVING = """
from torch._inductor import comms
real, moved = comms._calculate_potential_peak_memory_reorder, []
def halving(candidate, group, *args):
    peak, *rest = real(candidate, group, *args)
    moved.append(group[-1])
    return peak // 2 if moved[-2:] == [group[-1]] * 2 else peak, *rest
comms._calculate_potential_peak_memory_reorder = halving
"""
# A harmless copy of a function that has a fix.
COPYING = """
import inspect
from torch._inductor import comms
source = inspect.getsource(comms._reorder_communication_preserving_peak_memory_internal)
exec("from __future__ import annotations\\n" + source + "    pass\\n", vars(comms))
"""
# Settings hold in one thread only, and a server compiles in others.
IN_ANOTHER_THREAD = """
import concurrent.futures, fixes
concurrent.futures.ThreadPoolExecutor().submit(__import__, "program").result()
"""


def installed(path):
    return next(Path(torch_python("2.14.1")).parents[1].glob(f"lib/python3.??/site-packages/{path}")).read_text()


class CatalogueTest(CommandTest):
    def test_the_generated_files_are_up_to_date(self):
        for generator in ("catalogue", "figures"):
            for path, text in runpy.run_path(str(ROOT / f"tools/generate/{generator}.py"))["pages"]().items():
                self.assertTrue((ROOT / path).read_text() == text, f"run tools/regenerate for {path}")

    def test_the_binary_lists_each_bug_the_worst_first(self):
        listed = self.json("list", "bugs")
        self.assertEqual({bug["name"] for bug in listed}, set(CATALOGUE))
        self.assertEqual((listed[0]["harm"], listed[-1]["harm"]), ("wrong-value", "bookkeeping"))
        for bug in listed:
            self.assertEqual(bug["has_fix"], bool(CATALOGUE[bug["name"]].get("fix_releases")), bug["name"])
            self.assertEqual(CATALOGUE[bug["name"]]["causes"][0]["case"], "case.json")

    def test_what_fix_refuses(self):
        self.refused("fix", "stale-group-paek", "-o", "f.py", naming=["did you mean stale-group-peak"])
        self.refused("fix", "stale-group-peak", naming=["-o", "--diff"])
        self.refused("fix", "-o", self.write("train.py", "print(1)\n"), naming=["train.py", "must not be replaced"])
        self.refused("fuzz", "--known", "stock", "--runs", 9, naming=["--known stock", "PyTorch"])


class FixesTest(CompileTest):
    def python(self, *arguments):
        environment = self.environment | {
            "TORCHINDUCTOR_COMPILE_THREADS": "1",
            "TORCHINDUCTOR_CACHE_DIR": str(self.folder / "cache"),
        }
        command = [torch_python("2.14.1"), *arguments]
        return subprocess.run(
            command, env=environment, cwd=self.folder, capture_output=True, timeout=PATIENCE
        ).returncode

    def require_each_fix_to_mend_its_case(self, release):
        """`fix` takes a fix only if the bug's case fails without it, and passes with it alone."""
        claimed = sorted(name for name, bug in CATALOGUE.items() if release in bug.get("fix_releases", ()))
        result = self.json("fix", *claimed, *on(release), "-o", "fixes.py", expect=None)
        self.assertEqual((result["left_out"], sorted(result["fixed"])), ([], claimed))

    def require_all_fixes_to_mend_the_later_cases(self, release):
        cases = collections.defaultdict(list)
        for name, bug in CATALOGUE.items():
            for cause in bug["causes"][1:] if release in bug.get("fix_releases", ()) else ():
                if "case" in cause and release in cause.get("releases", bug["releases"]):
                    cases[cause["suite"]].append(BUGS / name / cause["case"])
        for suite, paths in cases.items():
            summary = self.json("check", *paths, *on(release), "--patch", "fixes.py", "--out", suite)
            self.assertNotIn("skipped", summary["counts"])

    def test_each_fix_mends_2_14_and_the_module_gets_past_a_warm_cache(self):
        self.require_each_fix_to_mend_its_case("2.14.1")
        program = self.write("program.py", (BUGS / "result-left-in-input/program.py").read_text())
        self.assertEqual(self.python(program), 1)
        self.assertEqual(self.python("-c", IN_ANOTHER_THREAD), 0)
        summary = self.json("fuzz", *SEARCH, *on(), "--patch", "fixes.py")
        self.assertEqual(summary["findings"], [])

        self.require_all_fixes_to_mend_the_later_cases("2.14.1")

        # Together, the fixes must keep right what is right without them, and keep a real update in place.
        summary = self.json("check", ROOT / "tests/fixtures/near-fixes", *on(), "--patch", "fixes.py")
        self.assertNotIn("skipped", summary["counts"])
        for name in ("cache_in_training", "disjoint_views", "rewired_nonzero"):
            self.write(f"{name}.py", (ROOT / f"tests/programs/{name}.py").read_text())
            self.assertEqual(self.python("-c", f"import fixes, {name}"), 0, name)

    def test_each_fix_that_claims_2_9_mends_it(self):
        self.require_each_fix_to_mend_its_case("2.9.1")
        self.require_all_fixes_to_mend_the_later_cases("2.9.1")

    def test_the_list_for_an_install_has_its_bugs_and_its_fixes(self):
        listed = self.json("list", "bugs", "--suite", "metadata", *on("2.9.1"))
        fixes = {bug["name"]: bug["has_fix"] for bug in listed}
        self.assertEqual((fixes["updater-rebinds-shared-symbol"], fixes["updater-ignores-dtype"]), (True, False))
        self.assertNotIn("updater-trusts-hashes", fixes)

    def test_a_release_between_the_tested_ones_gets_their_fixes_tried(self):
        self.write("sitecustomize.py", 'import torch\ntorch.__version__ = type(torch.__version__)("2.13.0")\n')
        wrapper = f'#!/bin/sh\nPYTHONPATH={self.folder} exec {torch_python("2.14.1")} "$@"'
        (self.folder / self.write("python", wrapper)).chmod(0o755)
        case = BUGS / "times-one-returns-operand/case.json"
        summary = self.json("check", case, "--python", "./python", "--known", "stock")
        self.assertIn("2.13.0", summary["target"])
        self.assertEqual({finding["bug"] for finding in summary["findings"]}, {"times-one-returns-operand"})

    def test_a_second_fix_joins_the_first_in_its_module(self):
        self.peakfuzz("fix", "stale-group-peak", *on(), "-o", "f.py")
        fixed = self.json("fix", "stale-last-user", *on(), "-o", "f.py")["fixed"]
        self.assertEqual(sorted(fixed), ["stale-group-peak", "stale-last-user"])

    def test_without_a_compiler_a_fix_is_not_called_needless(self):
        self.environment["CXX"] = "/nowhere/g++"
        result = self.peakfuzz("fix", "copy-back-fused", *on(), "-o", "f.py", expect=CANNOT_RUN)
        self.assertIn("copy-back-fused: it cannot be tried without a C++ compiler", result.stdout)

    def test_a_fix_is_left_out_where_its_bug_does_not_show(self):
        result = self.json("fix", "value-guards-ignored", *on("2.9.1"), "-o", "f.py", expect=CANNOT_RUN)
        self.assertEqual((result["fixed"], result["left_out"][0]["shows"]), ([], False))
        self.assertFalse((self.folder / "f.py").exists())
        # Its later cases fail there too, but for other bugs.
        result = self.json("fix", "fake-dependency-keeps-buffer", *on(), "-o", "f.py", expect=CANNOT_RUN)
        self.assertEqual(result["fixed"], [])


class KnownBugsTest(CommandTest):
    def search(self, *flags, expect):
        return self.json("fuzz", *SEARCH, *on(), *flags, expect=expect)["findings"]

    def test_stock_is_known_and_a_slip_behind_one_of_its_bugs_is_not(self):
        findings = self.search("--known", "stock", "--patch", self.write("copy.py", COPYING), expect=CLEAN)
        self.assertLessEqual({"stale-group-peak", "value-guards-ignored"}, {finding["bug"] for finding in findings})
        entry = {"suite": "schedule", "method": RAISE, "check": "prediction", "symptom": "the predicted peak is wrong"}
        known = self.write("known.json", {"format": "peakfuzz.known", "version": 1, "entries": [entry]})
        flags = ("--known", "stock", "--known", known, "--patch", self.write("halving.py", HALVING))
        new = [finding for finding in self.search(*flags, expect=FINDINGS) if not finding["known"]]
        self.assertIn((RAISE, "prediction"), kinds(finding for finding in new if OUTLIVES in finding["conditions"]))
        self.assertEqual({finding["bug"] for finding in new}, {None})

    def test_a_peak_below_zero_may_be_predicted_as_zero(self):
        case = ROOT / "tests/fixtures/frees-more-than-it-allocates.json"
        summary = self.json("check", case, *on(), "--method", "simple_overlap")
        self.assertGreater(summary["counts"]["checks"]["prediction"], 0)

    def test_the_older_release_is_known_too_with_ranks(self):
        flags = ("--ranks", 2, "--known", "stock", *on("2.9.1"))
        self.assertIn("stale-group-peak", {one["bug"] for one in self.json("fuzz", *SEARCH, *flags)["findings"]})

    def test_an_entry_with_a_bug_of_the_users_own_matches_by_its_cause(self):
        case = (BUGS / "stale-group-peak/case.json", "--method", RAISE, *on())
        self.json("check", *case, "--write-known", "known.json", expect=FINDINGS)
        known = self.read("known.json")
        entries = [entry | {"bug": bug} for entry in known["entries"] for bug in ("PT-1234", 1234)]
        self.json("check", *case, "--known", self.write("known.json", known | {"entries": entries}))
        entries[0]["bug"] = "stale-group-paek"
        slip = self.write("known.json", known | {"entries": entries})
        self.refused("check", *case, "--known", slip, naming=["entries[0].bug", "stale-group-peak"])

    def test_confirm_takes_a_whole_run_and_replay_gives_no_table(self):
        case = BUGS / "times-one-returns-operand/case.json"
        [finding] = self.json("check", case, *on(), "--out", "run", expect=FINDINGS)["findings"]
        self.assertIs(self.json("confirm", "run", expect=FINDINGS)["confirmed"], True)
        printed = self.peakfuzz("replay", finding["path"], expect=FINDINGS).stdout
        self.assertIn("1 finding:\n  times-one-returns-operand: ", printed)
        self.assertNotIn("--known", printed)


class DiffsTest(PageTest):
    def changed(self, name, old, new):
        text = installed(f"torch/_inductor/{name}")
        self.assertEqual(text.count(old), 1)
        return text, text.replace(old, new)

    def test_a_slip_in_a_diff_is_found_and_its_script_shows_it_alone(self):
        old, new = self.changed(
            "memory.py", "def topological_sort_bfs(", "def topological_sort_bfs(n):\n    return n[::-1]\n\n\ndef _old("
        )
        lines = difflib.unified_diff(
            old.splitlines(True), new.splitlines(True), "a/torch/_inductor/memory.py", "b/torch/_inductor/memory.py"
        )
        patch = self.write("slip.diff", "".join(lines))
        flags = ("--method", "bfs", "--runs", 20, "--seed", 1, "--jobs", 1, *on())
        [finding] = self.json("fuzz", *flags, "--patch", patch, expect=FINDINGS)["findings"]
        script = subprocess.run(
            [torch_python("2.14.1"), self.folder / finding["path"] / "repro.py"], capture_output=True
        )
        self.assertIn(b"FAILED (failures=1)", script.stderr)
        self.write("slip.diff", (self.folder / patch).read_text().replace("\n ", "\n other"))
        self.refused("fuzz", *flags, "--patch", patch, naming=["memory.py", "does not fit"], expect=CANNOT_RUN)

    def test_a_pass_that_now_does_nothing_has_fixed_nothing(self):
        (self.folder / "checkout/torch/_inductor").mkdir(parents=True)
        old, new = self.changed("comms.py", f"def {RAISE}(", f"def {RAISE}(nodes):\n    return nodes\n\n\ndef _old(")
        self.write("checkout/torch/_inductor/comms.py", new)
        # The base is a checkout too, and may well equal the install.
        (self.folder / "main/torch/_inductor").mkdir(parents=True)
        self.write("main/torch/_inductor/comms.py", old)
        flags = ("--base-patch", "main", "--patch", "checkout", "--suite", "schedule,program", "--markdown", "d.md")
        result = self.json("diff", *SEARCH[:4], "--runs", 700, *SEARCH[6:], *on(), *flags)
        moved = {one["suite"]: one for one in result["moved"] if one["method"] == RAISE}
        self.assertEqual(result["fixed"], [])
        self.assertEqual({suite: one["reordered_after"] for suite, one in moved.items()}, {"schedule": 0, "program": 0})
        self.assertGreater(moved["schedule"]["exposed_communication"], 0)
        page = self.open("peakfuzz-out")
        self.assertEqual(page.text("h1"), "A pass now does nothing")
        self.assertRegex(page.text(".comparison"), r"(?s)Before.*torch.*After.*checkout.*it now does nothing")
        self.assertIn("## peakfuzz: a pass now does nothing", (self.folder / "d.md").read_text())

    def test_the_diff_of_a_fix_works_as_a_patch_and_goes_into_the_script(self):
        self.write("fix.diff", self.peakfuzz("fix", "stale-group-peak", *on(), "--diff").stdout)
        result = self.json("diff", *SEARCH, *on(), "--patch", "fix.diff", "--known", "stock", "--markdown", "d.md")
        self.assertIn("stale-group-peak", {finding["bug"] for finding in result["fixed"]})
        self.assertRegex(
            (self.folder / "d.md").read_text(), r"(?s)\n\n- Before: torch.*- After: torch.*fix.diff.*### Fixed"
        )
        page = self.open("peakfuzz-out")
        self.assertIn("stale-group-peak", page.text(".card.fixed"))
        self.assertEqual(page.texts(".card.history"), [])
