"""Staging, estimates and moves, judged by the naive accounting that repro scripts carry."""

import unittest

import support
from support import FIRST_NODE_DRIFT, MOVABLE, RAISE, SINK, Worker, graph, names, node, random_graph, truth

ITERATIVE = [RAISE, SINK, *["simple_overlap"] * support.HAS_SIMPLE_OVERLAP]


def replay(case, reply):
    """Yields each move, with the whole order and tracked timeline after it."""
    order, timeline = names(case), list(reply.get("start", []))
    for move in reply.get("moves", []):
        steps = slice(move["from"], move["from"] + len(move["order"]))
        moved = list(order)
        moved[steps] = move["order"]
        if move.get("taken", True):
            order, timeline[steps] = moved, move["timeline"]
        yield move, moved, timeline
    assert order == reply["order"]


class StockTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.worker = Worker()
        cls.addClassCleanup(cls.worker.close)

    def estimates(self, case, **request):
        return {entry["name"]: entry for entry in self.worker.run("estimate", case, **request)["estimates"]}

    def test_every_shape_is_staged_faithfully(self):
        for seed in range(300):
            case = random_graph(seed)
            order = self.worker.run("dfs", case)["order"]
            windows = [[first, len(order) - 1] for first in range(len(order))]
            found, expected = self.estimates(case, order=order, windows=windows), truth(case, order)
            self.assertEqual(found["estimate_peak_memory_allocfree"]["timeline"], expected, case)
            highs = [high for high, _ in expected]
            self.assertEqual("estimate_region_peak_memory" in found, support.COUNTS_OUTPUTS)
            if support.COUNTS_OUTPUTS:
                self.assertEqual(found["estimate_peak_memory"]["steps"], highs)
                self.assertEqual(found["estimate_region_peak_memory"]["windows"], [max(highs[a:]) for a, _ in windows])

    def test_a_long_chain_is_freed_when_the_next_graph_comes(self):
        chain = graph(node("N0"), *(node(f"N{i}", f"n{i - 1}") for i in range(1, 300)))
        patch = """
            import gc
            from torch._inductor import scheduler
            def count_nodes(nodes):
                raise ValueError(sum(issubclass(type(one), scheduler.BaseSchedulerNode) for one in gc.get_objects()))
            memory.topological_sort_dfs = count_nodes
        """
        worker = Worker(patch)
        self.addCleanup(worker.close)
        worker.run("bfs", chain)
        self.assertRegex(worker.run("dfs", graph(node("A")))["error"], r"ValueError: 1\b")

    def test_every_method_runs_on_odd_graphs(self):
        odd = graph(node("OUTPUT", "primals_1", size=2**61), node("é'\n", "output", after="output"))
        odd["inputs"] = [{"name": "primals_1", "size": 2**61}]
        self.assertEqual(self.estimates(odd)["estimate_peak_memory_allocfree"]["peak"], 2**62)
        for case in (graph(), odd, graph({"name": "A", "outputs": []})):
            for method in self.worker.methods:
                self.assertEqual(self.worker.run(method, case)["order"], names(case))

    def test_validators_reject_broken_copies_and_leave_the_graph_whole(self):
        verdicts = self.worker.run("estimate", MOVABLE)["validators"]
        self.assertEqual([verdict["rejected"] for verdict in verdicts], [True] * 4)
        self.assertNotIn("validators", self.worker.ask(method="estimate", order=names(MOVABLE)))
        self.assertIn("order", self.worker.ask(method="reorder_for_peak_memory"))

    def test_moves_add_up_to_the_order_and_carry_the_tracked_figures(self):
        seen = set()
        for seed in range(150):
            case = random_graph(seed, freeable=False)
            for method in ITERATIVE:
                reply = self.worker.run(method, case)
                if "error" in reply:  # 2.9's sink pass looks up a node that it never entered.
                    self.assertEqual((method, reply["exception"], support.HAS_BUDGETS), (SINK, "KeyError", False))
                    continue
                for move, order, timeline in replay(case, reply):
                    seen.add((method, move.get("taken", True)))
                    self.assertIn(move["candidate"], (move["order"][0], move["order"][-1]))
                    self.assertIsInstance(move["predicted"], int)
                    if method == RAISE and "timeline" in move:  # Without freeable inputs, this one never drifts.
                        self.assertEqual(timeline, truth(case, order), case)
        self.assertEqual(len(seen), 2 * len(ITERATIVE))

    def test_known_drift_shows_and_is_explained(self):
        reply = self.worker.run(RAISE, FIRST_NODE_DRIFT, explain=True)
        self.assertEqual(reply["start"], truth(FIRST_NODE_DRIFT))
        [(_, order, timeline)] = replay(FIRST_NODE_DRIFT, reply)
        self.assertNotEqual(timeline, truth(FIRST_NODE_DRIFT, order))
        self.assertTrue(reply["debug_check_notices"])
        self.assertIn("does not notice", self.worker.run(RAISE, MOVABLE, explain=True)["notes"][0])
        reply = self.worker.run("simple_overlap", FIRST_NODE_DRIFT, explain=True)
        self.assertIn("does not cover" if support.HAS_SIMPLE_OVERLAP else "has no method", str(reply))


class UnfamiliarPassTest(unittest.TestCase):
    def test_it_can_ask_what_real_nodes_answer(self):
        patch = """
            def curious(nodes):
                owner = comms.V.graph.scheduler
                for n in nodes:
                    n.debug_str(), comms.node_summary(n), str(n.node), n.get_device(), n.is_extern(), n.is_gpu()
                    n.get_read_write_buffers_sizes(), n.used_or_aliased_buffer_names(), n.has_aliasing_or_mutation()
                    n.has_side_effects(), n.estimate_flops(), n.is_reduction(), n.is_template(), n.node.get_origins()
                    for buf in n.get_outputs():
                        buf.can_free(), buf.get_mutations(), buf.get_aliases(), buf.node.get_defining_op()
                        assert owner.name_to_node[buf.defining_op_name()] is n
                    assert all(owner.name_to_node[name].min_order < n.min_order for name in n.ancestors)
                owner.compute_last_usage()
                nodes = owner.topological_sort_schedule(nodes)
                return [scheduler.GroupedSchedulerNode(owner, nodes)] if nodes else []
            comms.sink_waits = curious
        """
        with Worker(patch) as worker:
            for case in map(random_graph, range(30)):
                case["outputs"] = ["arg0"]  # 2.9 cannot count the bytes of a tuple that is an output.
                self.assertEqual(worker.run("sink_waits", case), {"order": names(case)})

    def test_it_cannot_leak_into_the_next_method(self):
        patch = """
            def vandal(nodes):
                for n in nodes:
                    n.unmet_dependencies.clear(), n.ancestors.clear(), n.mpi_node.pred_nodes.clear()
                    n.mpi_node.index *= -1
                    for buf in n.outputs:
                        buf.mpi_buffer.size_alloc += 5
                comms.V.graph.scheduler.nodes.reverse()
                return nodes
            comms.sink_waits = vandal
        """
        with Worker(patch) as worker:
            for case in map(random_graph, range(5)):
                for method in ("estimate", *worker.methods):
                    fresh = worker.run(method, case)
                    worker.ask(method="sink_waits")
                    self.assertEqual(worker.ask(method=method), fresh)

    def test_drift_far_from_the_move_is_reported(self):
        patch = """
            track = comms._initialize_memory_tracking
            class Leaky(dict):
                def __setitem__(self, node, figures):
                    self.update({node: figures, [*self][-2]: (77, 77)})
            comms._initialize_memory_tracking = lambda *a: (lambda r: (r[0], Leaky(r[1]), *r[2:]))(track(*a))
        """
        with Worker(patch) as worker:
            _, _, timeline = next(replay(MOVABLE, worker.run(RAISE, MOVABLE)))
        self.assertEqual(timeline[-1], [77, 77])

    def test_a_pass_without_the_bookkeeping_has_only_its_order_judged(self):
        change = f"comms.{SINK} = lambda nodes: nodes[::-1]"
        for arguments in ({"patch": change}, {"before": change}):
            with Worker(**arguments) as worker:
                self.assertIn(f"drift and prediction of {SINK}", worker.not_tested)
                self.assertEqual(worker.run(SINK, MOVABLE), {"order": names(MOVABLE)[::-1]})

    def test_unannounced_moves_never_pass_silently(self):
        change = f"old = comms.{SINK}; comms.{SINK} = lambda nodes: nodes[::-1] if len(nodes) == 2 else old(nodes)"
        with Worker(before=change) as worker:
            self.assertIn("could not observe", worker.run(SINK, graph(node("A"), node("B")))["unsupported"])
