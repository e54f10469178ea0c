"""Effects, counted steps, the methods with a staging of their own, and the scripts for them and for ranks."""

import textwrap
import unittest

import support
from support import RAISE, Worker, graph, names, node, run_script, truth, wait

CHAINS_CONDITIONALS = CHAINS_DRAWS = HAS_COMBO_GATE = support.COUNTS_OUTPUTS  # 2.13 has them all, and 2.10 none.
OVERLAP = "from torch._inductor.fx_passes import memory_estimator, overlap_scheduling\n"

# In functional form: the wait makes a copy.
GATHER = graph(
    node("A", "i", 8, "gemm") | {"runtime_ns": 50},
    node("C", "j", 4, "collective") | {"runtime_ns": 70},
    node("W", "c", 4, "wait"),
    node("B", "a w", 1, "gemm"),
    inputs={"i": 4, "j": 2},
    outputs="b",
)
# Each of two windows keeps the peak of 4, and together they hold 6.
WINDOWS = graph(node("A"), node("B", "a"), node("C", size=2), node("D"), node("E", "d"), outputs="c")


def effect(name, kind, after="", size=1):
    return node(name, after=after, size=size) | {"effect": kind}


def two_gathers(size):
    """The second passes the first only if it is small enough."""
    first = node("C", size=100, kind="collective"), wait("V", "c")
    return graph(*first, node("D", size=size, kind="collective", after="v"), wait("W", "d"))


def chain(length):
    return graph(*(node(f"N{i}", f"n{i - 1}" if i else "") for i in range(length)))


class EffectsAndStagingTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.worker = Worker()
        cls.addClassCleanup(cls.worker.close)

    def has(self, method):
        self.assertNotEqual(method in self.worker.sampled, method in self.worker.not_tested)
        return method in self.worker.sampled

    def expect(self, method, check, case, broken="", mended="", **evidence):
        """The script fails by its assertion on a PyTorch that `broken` has changed, and passes under `mended`."""
        script = self.worker.ask(op="repro", method=method, check=check, graph=case, evidence=evidence)["script"]
        self.assertIn("FAILED (failures=1)", run_script(script, broken)[1])
        status, output = run_script(script, mended)
        self.assertEqual(status, 0, output)

    def test_the_default_passes_get_only_the_edges_that_inductor_adds(self):
        flip = "memory.reorder_for_peak_memory = lambda nodes, *_: sorted(nodes, key=lambda n: -len(n.ancestors))"
        pairs = {
            ("conditional", "conditional"): CHAINS_CONDITIONALS,
            ("random", "random"): CHAINS_DRAWS,
            ("send", "receive"): True,
            ("send", "conditional"): False,
        }
        with Worker(flip) as worker:
            for (first, second), has_edge in pairs.items():
                case = graph(effect("A", first), effect("B", second, after="a"))
                self.assertEqual(worker.run("reorder_for_peak_memory", case)["order"] == ["B", "A"], has_edge, first)

    def test_a_patch_can_tell_a_send_by_its_side_effect(self):
        case = graph(effect("S", "send", size=9), node("C", size=0, kind="collective", after="s"), wait("W", "c"))
        self.assertEqual(self.worker.run("raise_comms", case)["order"], names(case))
        if not support.HAS_SIMPLE_OVERLAP:
            return self.assertIn("simple_overlap", self.worker.not_tested)
        self.assertEqual(self.worker.run("simple_overlap", case)["order"][0], "C")
        patch = """
            old = comms.contains_collective
            comms.contains_collective = lambda node, *more: old(node, *more) or node.has_side_effects()
        """
        with Worker(patch) as worker:
            self.assertEqual(worker.run("simple_overlap", case)["order"], names(case))

    def test_steps_are_counted_and_repeat(self):
        steps = [self.worker.run("dfs", chain(length), count=True)["steps"] for length in (50, 100, 100)]
        self.assertAlmostEqual(steps[1] / steps[0], 2, delta=0.1)
        self.assertEqual(steps[1], steps[2])

    def test_script_for_cost(self):
        cubic = "comms.raise_comms = lambda nodes: [n for n in nodes if all(a for a in nodes for _ in nodes)]"
        self.expect("raise_comms", "cost", chain(1), broken=cubic, graphs=[chain(10), chain(20)], steep=2.4)

    def test_script_for_ranks(self):
        ranks = {"type": "order", "graphs": [two_gathers(20), two_gathers(21)]}
        by_size = "comms.raise_comms = lambda n: n if n[2].mpi_node.size > 20 else n[2:] + n[:2]"
        self.expect("raise_comms+bfs", "rank-divergence", two_gathers(20), broken=by_size, **ranks)
        if support.HAS_BUDGETS:
            safe = "comms.config_comms.reorder_iterative_unsafe_collectives_reorder = False"
            self.expect(RAISE, "rank-divergence", two_gathers(20), mended=safe, **ranks)

    def test_overlap_scheduling_keeps_no_earlier_graph_alive(self):
        if not self.has("overlap_scheduling"):
            return
        patch = """
            def count_kept(nodes):
                raise ValueError(overlap_scheduling.get_group_name.cache_info().currsize)
            memory.topological_sort_dfs = count_kept
        """
        worker = Worker(OVERLAP + textwrap.dedent(patch))
        self.addCleanup(worker.close)
        for _ in range(3):
            worker.run("overlap_scheduling", GATHER)
        self.assertRegex(worker.run("dfs", GATHER)["error"], r"ValueError: 1\b")

    def test_overlap_scheduling_reports_its_trackers_own_figures(self):
        if not self.has("overlap_scheduling"):
            return
        reply = self.worker.run("overlap_scheduling", GATHER, {"max_memory_increase_ratio": 3.0})
        self.assertEqual(reply["order"], ["C", "A", "W", "B"])
        self.assertEqual(reply["tracked"], truth(GATHER, reply["order"]))
        self.assertEqual(reply["profile"], reply["tracked"])
        self.assertLess(reply["baseline"], max(high for high, _ in truth(GATHER)))

        leak = OVERLAP + "memory_estimator.MemoryTracker._get_storages_freed_by_node = lambda self, node: []"
        self.expect("overlap_scheduling", "drift", GATHER, broken=leak)
        mend = """
old = overlap_scheduling.OverlapScheduler._compute_baseline_memory
overlap_scheduling.OverlapScheduler._compute_baseline_memory = lambda self: max(
    old(self), *memory_estimator.build_memory_profile(self.graph, memory_estimator._is_releasable))
"""
        self.expect("overlap_scheduling", "estimate", GATHER, mended=OVERLAP + mend, estimator="baseline")

    def test_the_combo_gate_judges_each_window_alone(self):
        self.assertEqual(self.has("combo_kernels"), HAS_COMBO_GATE)
        if not HAS_COMBO_GATE:
            return
        reply = self.worker.run("combo_kernels", WINDOWS)
        self.assertEqual((reply["order"], reply["fused"]), (list("ACDBE"), [[1, 2], [3, 4]]))
        refuse = "scheduler.Scheduler._try_combo_with_memory_check = lambda *args: (None, 0)"
        self.expect("combo_kernels", "budget", WINDOWS, mended=refuse, budget=0.05)


if __name__ == "__main__":
    unittest.main()
