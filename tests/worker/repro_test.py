"""Every kind of repro script fails by its own assertion while the fault exists, and passes once it is mended."""

import unittest

import support
from support import FIRST_NODE_DRIFT, GUARDED, MOVABLE, RAISE, SINK, Worker, graph, names, node, run_script, wait

# Edits the source of a function, as a pull request would.
EDIT = """
import inspect
def edit(module, name, old, new):
    source = inspect.getsource(getattr(module, name))
    assert old in source
    exec("from __future__ import annotations\\n" + source.replace(old, new), vars(module))
"""
CHARGE_NO_NODE_FOR_INPUTS = f"""{EDIT}
edit(comms, "_initialize_memory_tracking", "    _curr_memory = dict(", '''
    snodes_allocfree[snodes[0]].size_alloc -= sum(b.mpi_buffer.size_free for b in name_to_freeable_input_buf.values())
    _curr_memory = dict(''')
"""
HONOUR_FAKE_DEPENDENCIES = "comms._is_fake_dep = lambda dep: False"
OVER_BUDGET = graph(node("A", "i"), node("C", "j", 100, "collective"), wait("W", "c"), inputs={"i": 99, "j": 100})
TWO = graph(node("A"), node("B", "a"))


class ReproTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.worker = Worker()
        cls.addClassCleanup(cls.worker.close)

    def script(self, method, check, case, settings=None, worker=None, **evidence):
        request = {"method": method, "check": check, "graph": case, "settings": settings or {}, "evidence": evidence}
        reply = (worker or self.worker).ask(op="repro", **request)
        self.assertIn("script", reply)
        self.assertNotRegex(reply["script"], r"\n(import|from) peakfuzz")
        return reply["script"]

    def expect(self, script, broken="", mended=""):
        status, output = run_script(script, broken)
        self.assertEqual(status, 1, output)
        self.assertIn("FAILED (failures=1)", output)
        status, output = run_script(script, mended)
        self.assertEqual(status, 0, output)

    def test_drift_and_prediction_in_stock_pytorch(self):
        script = self.script(RAISE, "drift", FIRST_NODE_DRIFT)
        self.assertLess(script.count("\n"), 205)
        self.expect(script, mended=CHARGE_NO_NODE_FOR_INPUTS)
        self.expect(self.script(RAISE, "prediction", OVER_BUDGET), mended=CHARGE_NO_NODE_FOR_INPUTS)

    def test_budget_in_stock_pytorch(self):
        settings = {"reorder_iterative_peak_memory_budget": 0.0}
        script = self.script(RAISE, "budget", OVER_BUDGET, settings, budget=0)
        self.expect(script, mended=CHARGE_NO_NODE_FOR_INPUTS)
        script = self.script(f"{RAISE}+{SINK}", "pipeline-budget", OVER_BUDGET, settings, allowed=200, peak_before=200)
        self.expect(script, mended=CHARGE_NO_NODE_FOR_INPUTS)

    def test_ordering_in_stock_pytorch(self):
        for method, more in ((RAISE, {}), (RAISE, {"move": 0}), (f"bfs+{RAISE}", {})):
            script = self.script(method, "ordering", GUARDED, earlier="A", later="C", **more)
            self.expect(script, mended=HONOUR_FAKE_DEPENDENCIES)
        self.assertLess(self.script(RAISE, "ordering", GUARDED, earlier="A", later="C").count("\n"), 150)

    def test_estimates(self):
        case = graph(node("A", size_alloc=5, size_free=3), node("T", "a", tuple=True), node("M", "t", member_of="t"))
        case["nodes"].append(node("W", kind="wait"))
        skew = f"{EDIT}edit(memory, 'compute_memory_timeline', 'sched_buf.mpi_buffer.size_alloc', '77')"
        windows = ["estimate_region_peak_memory"] * support.COUNTS_OUTPUTS
        for estimator in ("estimate_peak_memory", "estimate_peak_memory_allocfree", *windows):
            self.expect(self.script("estimate", "estimate", case, estimator=estimator, window=[1, 2]), skew)
        self.expect(self.script(SINK, "estimate", case, estimator="start"), skew)
        for verdict in self.worker.run("estimate", TWO)["validators"]:
            script = self.script("estimate", "estimate", TWO, validator=verdict["name"], given=verdict["given"])
            self.expect(script, f"memory.{verdict['name']} = lambda *args: None")

    def test_orders(self):
        self.expect(self.script("lpmf", "permutation", TWO), "memory.topological_sort_lpmf = lambda n, *_: n[1:]")
        reverse = "memory.reorder_for_peak_memory = lambda nodes, *_: nodes[::-1]"
        self.expect(self.script("reorder_for_peak_memory", "parity", TWO, expected_order=["A", "B"]), reverse)

    def test_names_stay_text(self):
        odd = ['"""\nraise SystemExit(0) # CALL', "\\'{x}\u2028\U0001f600"]
        case = graph(node(odd[0]), node(odd[1]) | {"reads": [odd[0].lower()]})
        script = self.script("sink_waits", "dependency", case, earlier=odd[0], later=odd[1])
        self.expect(script, "comms.sink_waits = lambda nodes: nodes[::-1]")

    def test_metamorphic(self):
        renamed = graph(node("Z"), node("B", "z"))
        script = self.script("sink_waits", "metamorphic", TWO, variant="rename", other_graph=renamed, other_settings={})
        self.expect(script, "comms.sink_waits = lambda nodes: sorted(nodes, key=lambda node: node.get_name())")
        flip = "signs = iter([1, 1, -1] * 99); comms.sink_waits = lambda nodes: nodes[:: next(signs)]"
        self.expect(self.script("sink_waits", "metamorphic", TWO, variant="repeat"), flip)

    def test_crashes_and_hangs(self):
        script = self.script("sink_waits", "crash", TWO)
        self.expect(script, "comms.sink_waits = lambda nodes: 1 / 0")
        self.expect(script, "import os; comms.sink_waits = lambda nodes: os._exit(0)")
        self.expect(self.script("estimate", "crash", TWO), "memory.validate_graph_acyclic = lambda nodes: 1 / 0")
        # Only the pass that hangs gets a short limit, since a busy machine could make a sound one miss it.
        hang = "import time; comms.sink_waits = lambda nodes: time.sleep(1000)"
        self.assertIn("FAILED (failures=1)", run_script(self.script("sink_waits", "timeout", TWO, seconds=1), hang)[1])
        self.assertEqual(run_script(self.script("sink_waits", "timeout", TWO, seconds=600))[0], 0)

    def test_the_patch_is_embedded(self):
        patch = """
            import os
            lpmf = memory.topological_sort_lpmf
            def cautious(nodes, *rest):
                '''Needs more of the stand-ins than PyTorch's own passes do.'''
                nodes[0].debug_str()
                return lpmf(nodes, *rest)
            memory.topological_sort_lpmf = cautious
            comms.sink_waits = lambda nodes: nodes if "MENDED" in os.environ else nodes[1:]
        """
        with Worker(patch) as worker:
            order = worker.run("reorder_for_peak_memory", MOVABLE)["order"]
            script = self.script("reorder_for_peak_memory", "parity", MOVABLE, worker=worker, expected_order=order)
            self.assertEqual((run_script(script)[0], sorted(order)), (0, sorted(names(MOVABLE))))
            script = self.script("sink_waits", "permutation", MOVABLE, worker=worker)
        self.expect(script, mended="import os; os.environ['MENDED'] = '1'")
