"""`minimize`, against a target and against a command."""

import signal

from support import (
    CANNOT_RUN,
    EXAMPLE,
    FINDINGS,
    INTERRUPTED,
    PATIENCE,
    SINK,
    CommandTest,
    kinds,
    of_check,
    python_command,
    sharded_graph,
)

PLANT = ("--plant", "last-user-stale", "--method", SINK)


class MinimizeTest(CommandTest):
    def large_case(self):
        case = self.json("generate", "--family", "dense", "--nodes", 60, "--seed", 1)
        for spec in case["nodes"]:
            spec["kind"] = "compute"
            spec.pop("collective", None)
        case["nodes"][20]["kind"], case["nodes"][40]["kind"] = "gemm", "sync_collective"
        return self.write("large.json", case)

    def test_it_keeps_what_the_command_asks_for(self):
        self.write("my test.sh", 'grep -q \'"gemm"\' "$1" && grep -q \'"sync_collective"\' "$1"')
        result = self.json("minimize", self.large_case(), "--test", "sh 'my test.sh'", "-o", "small.json")
        self.assertCountEqual([spec["kind"] for spec in self.read("small.json")["nodes"]], ["gemm", "sync_collective"])
        self.assertEqual((result["nodes"], result["original_nodes"], result["complete"]), (2, 60, True))
        self.peakfuzz("estimate", "small.json")

    def test_a_command_that_rejects_the_original_is_bad_input(self):
        self.refused(
            "minimize", self.write("g.json", EXAMPLE), "--test", "false", "-o", "small.json", naming=["--test"]
        )
        self.assertFalse((self.folder / "small.json").exists())

    def test_a_case_that_does_not_fail_is_bad_input(self):
        self.refused("minimize", self.write("g.json", EXAMPLE), "-o", "small.json", naming=["g.json"])

    def test_each_gain_is_saved_before_an_interrupt(self):
        # The script accepts the original and one smaller case, and then hangs.
        self.write("test.sh", 'echo >>calls; [ "$(wc -l <calls)" -le 2 ] || { touch waiting; sleep 1000; }')
        with self.running("minimize", self.large_case(), "--test", "sh test.sh", "-o", "small.json") as process:
            self.wait_until((self.folder / "waiting").exists, "the command waits")
            self.assertLess(len(self.read("small.json")["nodes"]), 60)
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(PATIENCE), INTERRUPTED)
        self.peakfuzz("estimate", "small.json")

    def test_the_time_limit_holds_while_a_large_case_is_first_judged(self):
        large = self.write("large.json", sharded_graph(20_000))
        self.refused("minimize", large, "--time", "0.05s", "-o", "small.json", naming=["--time"], expect=CANNOT_RUN)
        self.assertFalse((self.folder / "small.json").exists())

    def test_the_time_limit_holds_while_a_worker_hangs(self):
        worker = "--target", "exec:" + python_command("worker.py", "--hang"), "--timeout", "1h"
        flags = "--time", "0.2s", "-o", "small.json"
        self.refused("minimize", self.write("g.json", EXAMPLE), *worker, *flags, naming=["--time"], expect=CANNOT_RUN)

    def test_it_stays_on_the_chosen_check_of_a_target(self):
        path = of_check(self.fuzz(*PLANT, "--nodes", "30..40", runs=500), "drift")[0]["path"]
        result = self.json("minimize", f"{path}/original.json", *PLANT, "--check", "drift", "-o", "small.json")
        self.assertLessEqual(result["nodes"], 8)
        self.assertIn((SINK, "drift"), kinds(self.json("check", "small.json", *PLANT, expect=FINDINGS)["findings"]))

    def test_a_finding_brings_its_own_target(self):
        finding = of_check(self.fuzz(*PLANT, runs=500), "drift")[0]
        self.assertLessEqual(self.json("minimize", finding["path"], "-o", "small.json")["nodes"], finding["nodes"])
        self.peakfuzz("check", "small.json", *PLANT, expect=FINDINGS)
