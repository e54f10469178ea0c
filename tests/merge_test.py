"""Saved summaries, shards and `merge`."""

import shutil
from pathlib import Path

from support import (
    BAD_INPUT,
    CANNOT_RUN,
    CLEAN,
    EXAMPLE,
    FINDING_FILES,
    FINDINGS,
    RAISE,
    ROOT,
    SINK,
    CommandTest,
    graph,
    kinds,
    node,
    python_command,
)

STALE = ("--plant", "last-user-stale", "--method", SINK)
FIXTURES_FAULTS = {("raise_comms", "estimate"), ("raise_comms", "dependency")}


def counts(summary):
    return {(kind, entry["id"]): entry["count"] for kind in ("findings", "hazards") for entry in summary[kind]}


class MergeTest(CommandTest):
    def shards(self, *flags, runs, seed=1, of=4):
        for i in range(of):
            self.fuzz(*flags, "--shard", f"{i}/{of}", "--out", f"shards/{i}", runs=runs, seed=seed, expect=None)
        return [f"shards/{i}" for i in range(of)]

    def merge(self, *arguments, out="all", expect=FINDINGS):
        return self.json("merge", *arguments, "--out", out, expect=expect)

    def test_four_shards_give_the_findings_and_counts_of_one_run(self):
        # These faults have causes that don't overlap. With the others, the grouping depends on the order of the cases.
        faults = {fault["name"]: fault["method"] for fault in self.json("list", "faults", "--suite", "schedule")}
        for fault in ("last-user-stale", "wrong-budget", "budget-doubled", "given-order-forgotten"):
            with self.subTest(fault):
                flags = ("--plant", fault, "--method", faults[fault])
                whole = self.fuzz(*flags, runs=2000, seed=3)
                merged = self.merge(*self.shards(*flags, runs=2000, seed=3), out=fault)
                self.assertEqual(counts(merged), counts(whole))
                for key in ("cases", "counts", "not_tested", "suite", "seed", "target", "versions"):
                    self.assertEqual(merged[key], whole[key], key)
                shutil.rmtree(self.folder / "shards")

    def test_a_cause_that_only_the_larger_sample_of_the_shards_finds_is_named_and_left(self):
        flags = ("--plant", "ranks-order-by-size", "--method", RAISE)
        shards = self.shards(*flags, runs=1000, seed=1)
        merged = self.merge(*shards)
        self.assertEqual(counts(merged), counts(self.fuzz(*flags, runs=1000, seed=1)))
        (remark,) = [remark for remark in merged["remarks"] if "is not copied" in remark]
        self.assertIn("shards/", remark)

    def test_the_merged_folder_stands_alone(self):
        merged = self.merge(*self.shards(*STALE, runs=400))
        shutil.rmtree(self.folder / "shards")
        self.assertIn(SINK, (self.folder / "all/index.html").read_text())
        self.assertEqual(counts(self.read("all/summary.json")), counts(merged))
        for finding in merged["findings"]:
            folder = self.folder / finding["path"]
            self.assertLessEqual(FINDING_FILES, {file.name for file in folder.iterdir()})
            self.assertEqual(self.read(folder, "finding.json")["count"], finding["count"])
            self.assertIn(f"peakfuzz replay {finding['path']}\n", (folder / "report.txt").read_text())
            self.peakfuzz("replay", folder, expect=FINDINGS)

    def test_no_run_counts_twice(self):
        shards = self.shards(*STALE, runs=400)
        expected = counts(self.merge("shards"))
        shutil.copytree(self.folder / shards[0], self.folder / "copy")
        self.merge(*shards[:2], out="half", expect=CANNOT_RUN)
        for folders in (["."], [*shards, shards[0], "copy"], ["half", *shards[1:]], ["all", "half"]):
            merged = self.merge(*folders)
            self.assertEqual((merged["cases"], counts(merged), merged["not_tested"]), (400, expected, []), folders)
        self.assertEqual(len(list((self.folder / "all").glob("*/finding.json"))), len(expected))
        self.merge(*shards[1:3], out="middle", expect=CANNOT_RUN)
        self.refused("merge", "half", "middle", "--out", "bad", naming=["summary.json", "twice"])

    def test_shards_may_share_a_folder(self):
        for i in range(4):
            self.fuzz(*STALE, "--shard", f"{i}/4", "--out", "shared", runs=400, expect=None)
        self.assertEqual(self.read("shared/summary.json")["shard"], {"index": 3, "of": 4})
        self.assertEqual(counts(self.merge("shared")), counts(self.fuzz(*STALE, runs=400)))

    def test_clean_shards_count_and_a_missing_one_is_named(self):
        shards = self.shards("--method", "dfs", runs=40)
        merged = self.merge(*shards[:3], expect=CANNOT_RUN)
        self.assertEqual(merged["cases"], 30)
        self.assertIn("3/4", merged["error"])
        self.merge("all", expect=CANNOT_RUN)
        self.assertEqual(self.merge("all", shards[3], expect=CLEAN)["cases"], 40)

    def test_an_earlier_run_does_not_speak_for_a_shard_that_could_not_run(self):
        for layout in ("apart/{}", "together"):
            for flags, code in ((("--target", "exec:false"), CANNOT_RUN), (("--tiem", "1m"), BAD_INPUT)):
                with self.subTest(layout=layout, flags=flags):

                    def shard(index, *more, expect=CLEAN, layout=layout):
                        where = ("--shard", f"{index}/2", "--out", layout.format(index))
                        self.peakfuzz("fuzz", "--method", "dfs", "--runs", 10, *where, *more, expect=expect)

                    top = layout.partition("/")[0]
                    shard(0), shard(1)
                    self.merge(top, expect=CLEAN)
                    shard(1, *flags, expect=code)
                    self.assertIn("1/2", self.merge(top, expect=CANNOT_RUN)["error"])
                    shard(1)
                    self.assertEqual(self.merge("all", top, expect=CLEAN)["cases"], 10)

    def test_shards_that_ran_with_other_flags_are_no_split(self):
        self.shards("--method", "dfs", runs=40, of=2)
        rerun = ("--shard", "1/2", "--out", "shards/1", "--method", "dfs")
        for flags in ("--method", "bfs"), ("--family", "sharded"), ("--nodes", 3), ("--plant", "last-user-stale"), ():
            with self.subTest(flags):
                self.fuzz(*rerun, *flags, runs=40 if flags else 2, expect=CLEAN)
                self.assertIn(flags[0] if flags else "--runs", self.merge("shards", expect=CANNOT_RUN)["error"])
        self.fuzz(*rerun, runs=40, jobs=2, expect=CLEAN)
        self.merge("shards", expect=CLEAN)

    def test_an_interrupted_shard_fails_the_merge_until_it_is_run_again(self):
        self.shards("--method", "dfs", runs=40, of=2)
        for file in (self.folder / "shards/1").rglob("*.json"):
            self.write(file, self.read(file) | {"interrupted": True})
        self.assertIn("shard 1/2 was interrupted", self.merge("shards", expect=CANNOT_RUN)["error"])
        self.shards("--method", "dfs", runs=40, of=2)
        self.merge("all", "shards", expect=CLEAN)

    def test_out_may_not_be_one_of_the_runs(self):
        self.shards(*STALE, runs=400, of=2)
        before = self.read("shards/0/summary.json")
        self.refused("merge", "shards", "--out", "shards/0", naming=["--out", "shards/0"])
        self.assertEqual(self.read("shards/0/summary.json"), before)

    def test_a_tar_file_is_opened_and_an_empty_download_fails_the_merge(self):
        self.fuzz("--method", "dfs", "--out", "runs/clean", runs=5, expect=CLEAN)
        found = self.fuzz(*STALE, "--out", "red", runs=400)
        shutil.make_archive(self.folder / "runs/red", "gztar", self.folder / "red")
        self.assertEqual(counts(self.merge("runs")), counts(found))
        self.refused("merge", "runs", "--out", "all", naming=[self.write("runs/w.zip", "")], expect=CANNOT_RUN)

    def test_a_method_is_untested_only_if_no_shard_reached_it(self):
        def untested(summary):
            return {gap["what"] for gap in summary["not_tested"]}

        gaps = [untested(self.read(shard, "summary.json")) for shard in self.shards("--suite", "program", runs=4)]
        self.assertGreater(set.union(*gaps), set.intersection(*gaps))
        self.assertEqual(untested(self.merge("shards", expect=CLEAN)), set.intersection(*gaps))

    def test_artifacts_are_zip_files(self):
        shards = self.shards(*STALE, runs=400, of=2)
        expected = counts(self.merge(*shards, out="plain"))
        for number, shard in enumerate(shards):
            shutil.make_archive(self.folder / f"downloads/{number}", "zip", self.folder / shard)
        shutil.rmtree(self.folder / "shards")
        self.assertEqual(counts(self.merge("downloads/0.zip", "downloads/1.zip", out="named")), expected)
        merged = self.merge("downloads")
        self.assertEqual(counts(merged), expected)
        self.peakfuzz("replay", merged["findings"][0]["path"], expect=FINDINGS)
        self.assertTrue(self.json("check", "downloads/0.zip", *STALE, expect=FINDINGS)["findings"])

    def test_a_damaged_zip_file_is_passed_over_unless_it_may_hold_a_run(self):
        shards = self.shards("--method", "dfs", runs=40, of=2)
        self.write("shards/photos.zip", b"PK\3\4 and no more")
        self.assertIn("photos.zip", " ".join(self.merge("shards", expect=CLEAN)["remarks"]))
        self.refused("merge", "shards", "shards/photos.zip", "--out", "all", naming=["photos.zip"])
        whole = Path(shutil.make_archive(self.folder / "1", "zip", self.folder / shards[1])).read_bytes()
        shutil.rmtree(self.folder / shards[1])
        self.write("shards/1.zip", whole[:10])
        self.assertIn("1/2", self.merge("shards", expect=CANNOT_RUN)["error"])
        # No other shard tells of this one.
        shutil.rmtree(self.folder / shards[0])
        self.write("shards/1.zip", whole[:-100])
        self.fuzz("--method", "dfs", "--out", "shards/other", runs=5, expect=CLEAN)
        self.refused("merge", "shards", "--out", "all", naming=["1.zip"], expect=CANNOT_RUN)

    def test_a_renamed_symptom_is_one_cause(self):
        target = "exec:" + python_command("worker.py", "--peak-error", 1)
        for out in ("old", "new"):
            found = self.json("check", self.write("g.json", EXAMPLE), "--target", target, "--out", out, expect=FINDINGS)
        (finding,) = found["findings"]
        self.assertEqual(finding["symptom"], "an estimate is wrong: peak is too high")
        for file in (self.folder / "old").rglob("*.json"):
            file.write_text(file.read_text().replace(finding["symptom"], "peak is wrong: too high"))
        self.write(f"old/{finding['id']}/notes.txt", "Mine.")
        self.assertEqual(counts(self.merge("old", "new")), {("findings", finding["id"]): 2})
        (folder,) = [file.parent for file in self.folder.glob("all/*/finding.json")]
        self.assertEqual(self.read(folder, "finding.json")["symptom"], finding["symptom"])
        self.assertTrue((folder / "notes.txt").exists())

    def test_a_shard_that_tested_nothing_fails_the_merge(self):
        self.peakfuzz("fuzz", "--runs", 1, "--shard", "1/2", "--out", "empty", expect=CANNOT_RUN)
        self.assertIn("no case was run", self.peakfuzz("merge", "empty", "--out", "all", expect=CANNOT_RUN).stderr)

    def test_a_cause_is_known_only_if_every_run_says_so(self):
        self.fuzz(*STALE, "--write-known", "known.json", "--out", "new", runs=400)
        self.fuzz(*STALE, "--known", "known.json", "--out", "known", runs=400, expect=CLEAN)
        self.assertTrue(self.merge("known", expect=CLEAN)["findings"])
        self.merge("known", "new", out="both")

    def test_the_findings_of_a_killed_run_are_kept(self):
        whole = self.fuzz(*STALE, "--out", "killed", runs=400)
        (self.folder / "killed/summary.json").unlink()
        shutil.rmtree(self.folder / "killed/.runs")
        self.assertEqual(counts(self.merge("killed")), counts(whole))
        self.assertEqual(counts(self.merge("all", "killed")), counts(whole))

    def test_corpora_are_joined_wherever_they_lie(self):
        self.fuzz("--method", SINK, "--corpus", "a/corpus", "--out", "a", runs=20, expect=CLEAN)
        self.fuzz("--method", SINK, "--corpus", "beside", "--out", "b", runs=20, seed=2, expect=CLEAN)
        (self.folder / "mine").mkdir()
        self.write("mine/one.json", EXAMPLE)
        self.write("mine/same.json", EXAMPLE)
        self.merge("a", "b", "mine", expect=CLEAN)
        added = {file.name for corpus in ("a/corpus", "beside") for file in (self.folder / corpus).iterdir()}
        joined = {file.name for file in (self.folder / "all/corpus").iterdir()}
        self.assertGreater(len(added), 1)
        self.assertEqual((added <= joined, len(joined)), (True, len(added) + 1))

    def test_a_summary_is_no_case(self):
        found = self.fuzz(*STALE, "--method", "lpmf", "--out", "out", runs=400)
        self.assertEqual(self.json("check", "out")["cases"], len(counts(found)))
        self.fuzz("--method", "dfs", "--corpus", "out", runs=5, expect=CLEAN)

    def test_a_summary_of_version_1(self):
        merged = self.merge(ROOT / "tests/fixtures/v1/run", expect=CANNOT_RUN)  # It is one shard of two.
        self.assertEqual((merged["cases"], kinds(merged["findings"])), (200, FIXTURES_FAULTS))

    def test_bad_input_is_refused_before_anything_is_written(self):
        (self.folder / "run").mkdir()
        summary = self.read(ROOT, "tests/fixtures/v1/run/summary.json")
        self.refused("merge", "run", naming=["--out"])
        self.refused("merge", "nowhere", "--out", "all", naming=["nowhere", "not a folder"])
        self.refused("merge", "run", "--out", "all", naming=["run", "no finding"])
        for change, words in [
            ({"version": 2}, ["newer"]),
            ({"cases": "many"}, ["cases", "many"]),
            ({"findings": [{"suite": "schedule"}]}, ["findings[0]", "method"]),
            ({"shard": {"index": 4, "of": 4}}, ["shard.index"]),
        ]:
            self.write("run/summary.json", summary | change)
            self.refused("merge", "run", "--out", "all", naming=["run/summary.json", *words])
        self.write("run/summary.json", summary)
        self.write("run/case.json", graph(node("A", "nothing")))
        self.refused("merge", "run", "--out", "all", naming=["run/case.json", "nothing"])
        self.assertFalse((self.folder / "all").exists())
