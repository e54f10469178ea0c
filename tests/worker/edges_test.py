"""What the stand-ins' dependencies are: Inductor's own edges, weak and partial reads, and each kind of collective."""

import json
import unittest

import support
from support import FIXES, GUARDED, OVERWRITTEN, RAISE, Worker, graph, names, node, run_script, truth, wait

GUARDS_ARE_FAKE = support.COUNTS_OUTPUTS  # Both came with 2.13.
# D is chained to C, and nothing else keeps it from rising.
CHAINED = graph(
    node("C", kind="collective"),
    wait("V", "c"),
    node("D", kind="collective", after="v"),
    wait("W", "d"),
    node("B", size=9),
)
# Wraps the analysis, and has `change(node, dep)` say what becomes of each guard that it draws.
CHANGE_GUARDS = """
from torch._inductor.dependencies import WeakDep
from torch.utils._ordered_set import OrderedSet
analyse = scheduler.Scheduler.compute_dependencies
def changed(self):
    analyse(self)
    for node in self.nodes:
        deps = (change(node, dep) if isinstance(dep, WeakDep) else dep for dep in node.read_writes.reads)
        node.read_writes.reads = OrderedSet(filter(None, deps))
        node.set_read_writes(node.read_writes)
scheduler.Scheduler.compute_dependencies = changed
"""
DESCRIBE = """
import json
def describe(nodes):
    raise ValueError(json.dumps({
        n.get_name(): [
            str(n.node.op_overload), n.node.python_kernel_name,
            [[type(d).__name__, d.name, getattr(d, "is_fake", None), d.numbytes_hint()] for d in n.read_writes.reads],
        ]
        for n in nodes
    }))
comms.sink_waits = describe
"""


def as_weak_reads(case):
    """The form in which a pass that skips fake edges gets its guards, where those are not fake."""
    nodes = [n | {"reads": n["reads"] + n["after"], "weak_reads": n["after"], "after": []} for n in case["nodes"]]
    return case | {"nodes": nodes}


def keeps_the_guard(worker, case, method=RAISE):
    order = worker.run(method, case)["order"]
    return order.index("A") < order.index("C")


class EdgesTest(unittest.TestCase):
    def test_each_dependency_and_collective_is_of_inductors_own_kind(self):
        case = graph(
            node("A", "i") | {"read_sizes": {"i": 3}},
            node("R", "i a", kind="collective", mutates="i") | {"weak_reads": ["a"]},
            node("G", "a", 2, "collective"),
            node("S", "a", 1, "collective") | {"collective": "reduce_scatter"},
            inputs={"i": 8},
        )
        with Worker(DESCRIBE) as worker:
            seen = json.loads(worker.run("sink_waits", case)["error"].removeprefix("ValueError: "))
        self.assertEqual(seen["A"][2], [["MemoryDep", "saved_i", None, 3]])
        self.assertEqual(seen["R"][2], [["StarDep", "saved_i", None, 8], ["WeakDep", "buf_a", False, 1]])
        for name, kernel in {"R": "all_reduce_", "G": "all_gather_into_tensor", "S": "reduce_scatter_tensor"}.items():
            operator = f"_c10d_functional.{kernel}.default"
            self.assertEqual(seen[name][:2], [operator, f"torch.ops.{operator}"])

    def test_a_fix_that_tags_edges_keeps_guards_and_still_reorders_collectives(self):
        forms = [OVERWRITTEN, GUARDED] if GUARDS_ARE_FAKE else []
        with Worker() as stock:
            self.assertFalse(any(keeps_the_guard(stock, case) for case in forms))
            reordered = stock.run(RAISE, CHAINED)["order"]
        self.assertNotEqual(reordered, names(CHAINED))
        for fix in ("tag_chains.py", "tag_guards.py"):
            with self.subTest(fix), Worker((FIXES / fix).read_text()) as worker:
                for case in (*forms, as_weak_reads(OVERWRITTEN), as_weak_reads(GUARDED)):
                    self.assertTrue(keeps_the_guard(worker, case))
                self.assertEqual(worker.run(RAISE, CHAINED)["order"], reordered)

    def test_a_guard_that_the_analysis_loses_is_lost(self):
        with Worker(CHANGE_GUARDS + "change = lambda node, dep: None") as worker:
            self.assertFalse(keeps_the_guard(worker, OVERWRITTEN, "raise_comms"))
            self.assertTrue(keeps_the_guard(worker, GUARDED, "raise_comms"))  # No compile would have drawn this one.

    def test_a_guard_that_is_real_only_before_a_collective_holds_and_changes_no_estimate(self):
        change = "change = lambda node, dep: WeakDep(dep.name, dep.mutating_buf, not comms.contains_collective(node))"
        with Worker(CHANGE_GUARDS + change) as worker:
            reply = worker.run(RAISE, OVERWRITTEN)
        self.assertLess(reply["order"].index("A"), reply["order"].index("C"))
        self.assertEqual(reply["start"], truth(OVERWRITTEN))

    def test_an_analysis_that_orders_a_send_reaches_the_default_passes(self):
        case = graph(node("A") | {"effect": "send"}, node("C", kind="collective", after="a"))
        flip = "memory.reorder_for_peak_memory = lambda nodes, *_: sorted(nodes, key=lambda n: -len(n.ancestors))\n"
        order_them = """
from torch._inductor.dependencies import WeakDep
analyse = scheduler.Scheduler.compute_dependencies
def with_sends(self):
    analyse(self)
    if self.nodes[0].has_side_effects():
        self.nodes[1].add_fake_dep(WeakDep("buf_a", "buf_c", True))
scheduler.Scheduler.compute_dependencies = with_sends
"""
        for patch, order in ((flip, ["A", "C"]), (flip + order_them, ["C", "A"])):
            with Worker(patch) as worker:
                self.assertEqual(worker.run("reorder_for_peak_memory", case)["order"], order)

    def test_an_analysis_that_cannot_run_on_stand_ins_is_listed_as_not_tested(self):
        with Worker(before="scheduler.Scheduler.compute_dependencies = lambda self: self.new_field") as worker:
            self.assertIn("the edges that compute_dependencies draws", worker.not_tested)
            self.assertTrue(keeps_the_guard(worker, OVERWRITTEN, "raise_comms"))

    def test_scripts_leave_a_broken_guard_to_inductor_and_keep_partial_reads(self):
        case = OVERWRITTEN if GUARDS_ARE_FAKE else as_weak_reads(OVERWRITTEN)
        broken = "comms._is_fake_dep = lambda dep: type(dep) is comms.WeakDep"
        first = node("A", "i") | {"read_sizes": {"i": 1}}
        sliced = graph(first, node("C", kind="collective"), wait("W", "c"), inputs={"i": 2})
        with Worker(before=broken) as worker:
            ask = {"op": "repro", "method": RAISE, "check": "ordering", "graph": case}
            guard = worker.ask(**ask, evidence={"earlier": "A", "later": "C"})["script"]
            size = worker.ask(**ask | {"check": "estimate", "graph": sliced}, evidence={"estimator": "start"})
        self.assertLess(guard.count("\n"), 180)
        self.assertIn("FAILED (failures=1)", run_script(guard, broken)[1])
        self.assertEqual(run_script(guard, (FIXES / "tag_guards.py").read_text())[0], 0)
        self.assertIn("FAILED (failures=1)", run_script(size["script"])[1])
        whole = "from torch._inductor import dependencies as d; d.MemoryDep.numbytes_hint = d.StarDep.numbytes_hint"
        self.assertEqual(run_script(size["script"], whole + "; d.MemoryDep.get_numel = d.StarDep.get_numel")[0], 0)
