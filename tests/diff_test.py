"""`diff` on planted faults: only what broke fails it."""

from support import CLEAN, FINDINGS, RAISE, CommandTest, kinds

LOST = ("dfs", "permutation")


class DiffTest(CommandTest):
    def diff(self, *flags, expect):
        return self.json("diff", *flags, "--runs", 1500, "--seed", 1, "--jobs", 1, expect=expect)

    def test_it_needs_two_targets(self):
        self.refused("diff", "--runs", 1, naming=["--patch"])

    def test_a_change_to_another_method_is_nothing(self):
        result = self.diff("--method", "dfs", "--plant", "ties-by-name", expect=CLEAN)
        self.assertEqual([result[part] for part in ("broke", "fixed", "changed")], [[], [], []])

    def test_a_new_fault_broke(self):
        result = self.diff("--method", "dfs", "--plant", "isolated-node-lost", expect=FINDINGS)
        self.assertIn(LOST, kinds(result["broke"]))
        self.assertEqual(result["fixed"], [])
        self.peakfuzz("replay", result["broke"][0]["path"], expect=FINDINGS)

    def test_a_removed_fault_is_fixed(self):
        result = self.diff("--method", "dfs", "--base-plant", "isolated-node-lost", expect=CLEAN)
        self.assertIn(LOST, kinds(result["fixed"]))
        self.assertEqual(result["broke"], [])

    def test_a_shared_fault_is_neither(self):
        both = ("--method", RAISE, "--base-plant", "passed-gemm-never-frees", "--plant", "passed-gemm-never-frees")
        result = self.diff(*both, "--plant", "ties-by-name", expect=CLEAN)
        self.assertEqual((result["broke"], result["fixed"]), ([], []))
        self.assertGreater(result["shared"], 0)
        result = self.diff(*both, "--plant", "passed-tuple-never-frees", expect=FINDINGS)
        self.assertIn((RAISE, "drift"), kinds(result["broke"]))

    def test_another_valid_order_merely_changed(self):
        (change,) = self.diff("--method", "sink_waits", "--base-plant", "ties-by-name", expect=CLEAN)["changed"]
        case = f"{change['path']}/case.json"
        self.assertLessEqual(change["nodes"], 8)
        self.assertNotEqual(
            self.json("reorder", case, "--method", "sink_waits")["order"],
            self.json("reorder", case, "--method", "sink_waits", "--plant", "ties-by-name")["order"],
        )
