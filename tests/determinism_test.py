"""A seed and a number of runs decide the result, however the work is divided."""

import json

from support import CLEAN, CommandTest, python_command

PLANTS = ("--plant", "last-user-stale", "--plant", "stale-group-peak", "--plant", "third-read-ignored")


class JobsTest(CommandTest):
    def outcome(self, out, **options):
        summary = self.fuzz(*PLANTS, "--out", out, runs=2000, **options)
        return {
            finding["id"]: (finding["count"], (self.folder / finding["path"] / "case.json").read_bytes())
            for finding in summary["findings"] + summary["hazards"]
        }

    def test_one_job_and_two_give_the_same_findings_and_bytes(self):
        alone = self.outcome("one", jobs=1)
        self.assertGreaterEqual(len(alone), 3)
        self.assertEqual(self.outcome("two", jobs=2), alone)
        self.assertNotEqual(self.outcome("other", seed=2), alone)


class ShardTest(CommandTest):
    def cases(self, name, *flags, runs):
        """The graphs that a worker is shown."""
        target = "exec:" + python_command("worker.py", "--log", name)
        summary = self.fuzz("--target", target, "--nodes", "10..12", *flags, runs=runs, expect=CLEAN)
        requests = map(json.loads, (self.folder / name).read_text().splitlines())
        return summary["cases"], {json.dumps(request["graph"]) for request in requests}

    def test_shards_are_disjoint_and_add_up(self):
        count, whole = self.cases("whole", runs=60)
        shards = [self.cases(f"shard{i}", "--shard", f"{i}/3", runs=60) for i in (1, 2, 3)]
        self.assertEqual(sum(cases for cases, _ in shards), count)
        self.assertEqual(sum(len(graphs) for _, graphs in shards), len(whole))
        self.assertTrue(set().union(*(graphs for _, graphs in shards)) == whole)
