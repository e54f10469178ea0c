"""`corpus prune` judges a case only by the target that it grew on."""

import shutil

from support import CLEAN, ROOT, SINK, CommandTest, torch_python

METHOD = ("--method", SINK)


class PruneTest(CommandTest):
    def cases(self, folder):
        return {file.name for file in (self.folder / folder).glob("*.json")}

    def grow(self, folder, *flags, runs=300):
        self.fuzz(*METHOD, *flags, "--corpus", folder, runs=runs, expect=None)
        return self.cases(folder)

    def test_a_corpus_that_grew_on_pytorch(self):
        torch = ("--python", torch_python("2.14.1"))
        grown = self.grow("torch", *torch, runs=60)
        self.refused("corpus", "prune", "torch", naming=["torch 2.14.1", "--target"])
        self.refused("corpus", "prune", "torch", "--target", "native", naming=["torch 2.14.1"])
        self.assertEqual(self.cases("torch"), grown)

        native = self.grow("native")
        self.peakfuzz("corpus", "merge", "native", "torch", "--out", "joined")
        self.peakfuzz("merge", "native", "torch", "--out", "all")
        for folder in ("joined", "all/corpus"):
            self.assertGreater(self.json("corpus", "prune", folder, *METHOD)["removed"], 0)
            self.assertLessEqual(grown, self.cases(folder))
            self.assertLess(self.cases(folder), grown | native)
        self.assertGreater(self.json("corpus", "prune", "torch", *torch, *METHOD)["removed"], 0)

    def test_other_flags_make_another_target(self):
        for engine in ("random", "libfuzzer"):
            grown = self.grow(engine, "--plant", "ties-by-name", "--engine", engine)
            self.refused("corpus", "prune", engine, naming=["--plant ties-by-name"])
            self.refused("corpus", "prune", engine, "--plant", "ties-by-name", "--method", "bfs", naming=[SINK])
            self.assertEqual(self.cases(engine), grown)
            self.peakfuzz("corpus", "prune", engine, "--plant", "ties-by-name")

    def test_a_case_that_records_no_target_is_never_deleted(self):
        shutil.copytree(ROOT / "corpus/seeds", self.folder / "old")
        old = self.cases("old")
        self.refused("corpus", "prune", "old", naming=["do not record", "--target"])
        self.grow("old")
        self.peakfuzz("corpus", "prune", "old")
        self.assertLessEqual(old, self.cases("old"))
        self.peakfuzz("corpus", "prune", "old", "--target", "native", *METHOD)
        self.assertTrue(self.cases("old/.pruned"))
        self.assertLessEqual(old, self.cases("old") | self.cases("old/.pruned"))

    def test_the_cases_of_every_suite_still_open(self):
        for suite in ("schedule", "program", "metadata"):
            self.fuzz("--suite", suite, "--corpus", suite, runs=20, expect=CLEAN)
            self.assertEqual(self.json("check", suite)["cases"], len(self.cases(suite)))
            self.peakfuzz("corpus", "prune", suite, "--suite", suite)
