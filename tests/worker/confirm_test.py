"""The programs of `peakfuzz confirm`, in real compiles. tests/confirm_test.py has the command itself."""

import contextlib
import io
import random
import tempfile
import unittest

from support import IMPORTS, RAISE, SINK, graph, node, random_graph, truth

# isort: split
# Importing `support` puts the package on the path.
from peakfuzz._quoting import Code, call, defined_by
from peakfuzz._scripts import confirm_script
from peakfuzz.confirm._driver import preload
from peakfuzz.confirm._job import Job
from peakfuzz.schedule._confirm import probe_lowering
from peakfuzz.schedule._confirming import edits
from peakfuzz.schedule._confirming.forecast import graph_of
from peakfuzz.schedule._confirming.obstacles import obstacle
from peakfuzz.schedule._confirming.ranks import ALIGNMENT, merged, pair_of
from peakfuzz.schedule._confirming.reading import StrayWait, program_of
from peakfuzz.schedule._confirming.script import earlier_passes, script

X = {"name": "x", "size": 1, "freeable": False}
# Its program has op0, op1 and op2, and then a collective that can rise.
CHAINS = graph(node("A", "x", 30), node("B", "a", 2), node("C", "x"), node("D", "x", 2, "collective")) | {"inputs": [X]}
EVERY_KIND = graph(
    node("T", "i", tuple=True),
    node("M", "t", member_of="t"),
    node("N", "t", member_of="t"),
    node("G", "x", 2, "collective") | {"group": "tp"},
    node("H", "m n", 5, "gemm"),
    node("S", "m", 4, "sync_collective"),
    node("W", "s n", mutates="n"),
    node("R", "m", kind="collective", mutates="m"),
    node("Q", "w", 3, "collective"),
    *(node(effect.upper(), "r") | {"effect": effect} for effect in ("send", "conditional", "random")),
    node("Z", "g h r i", 7),
) | {"inputs": [X, {"name": "i", "size": 4}]}
# Two large temporaries, which are never live together unless a pass makes them so.
PEAKS = {"nodes": [node("A", size=100), node("B", "a"), node("C", size=100), node("D", "c")]}
LARGE_FIRST = "lambda nodes: sorted(nodes, key=lambda n: 'op1' in str(n.node.origins) or 'op3' in str(n.node.origins))"
# The tracker takes each node to free one byte more than it does.
DRIFT = """
start = comms._initialize_memory_tracking
def tracking(*args):
    state = start(*args)
    for figures in state[2].values():
        figures.size_free += 1
    return state
comms._initialize_memory_tracking = tracking
"""


class CompileTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        preload()
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        request = {"finding": {}, "cases": {}, "scratch": scratch.name, "seconds": 600, "trust": False}
        cls.job = Job(request, [], None)
        cls.traits = probe_lowering(cls.job)

    def run_script(self, text):
        with contextlib.redirect_stderr(io.StringIO()):
            return self.job.run(text)

    def compile(self, program, method, check, evidence=(), patch=None):
        finding, patches = {"method": method, "check": check}, [IMPORTS + patch] if patch else []
        outcome = self.run_script(script(finding, program, dict(evidence), earlier_passes(finding), patches))
        self.assertIsNotNone(outcome.shows, outcome.why)
        return outcome

    def test_the_compile_reaches_the_pass_with_the_forecast_graph(self):
        traits = self.traits
        backward = program_of(EVERY_KIND)
        for program in (backward, edits.as_inference(backward)):
            (real,), forecast = self.compile(program, SINK, "permutation").facts["graphs"], graph_of(program, traits)
            self.assertEqual(*([(n["name"], n.get("kind", "compute")) for n in g["nodes"]] for g in (real, forecast)))
            self.assertEqual(truth(real), truth(forecast))
            details = [[(n.get("collective"), "weak_reads" in n) for n in g["nodes"]] for g in (real, forecast)]
            self.assertEqual(*details)

    def test_each_check_shows_its_fault_and_only_that(self):
        steps = [spec["name"] for spec in graph_of(program_of(CHAINS), self.traits)["nodes"]]
        first_move = {"candidate": steps[-3], "group": steps[-2:-1]}
        wrap = "def wrap(module, name, change):\n    f = getattr(module, name)\n"
        wrap += "    setattr(module, name, lambda *a, **k: change(f(*a, **k)))\nwrap"
        faults = [
            ("bfs", "permutation", {}, wrap + "(memory, 'topological_sort_bfs', lambda order: order[1:])"),
            ("sink_waits", "dependency", {"earlier": "op0", "later": "op1"}, "comms.sink_waits = lambda n: n[::-1]"),
            (RAISE, "budget", {"budget": 0.5}, f"comms.{RAISE} = {LARGE_FIRST}"),
            (
                "dfs",
                "crash",
                {"exception": "KeyError", "frame": "fix.py:broken"},
                "def broken(nodes):\n    raise KeyError(1)\nmemory.topological_sort_dfs = broken",
            ),
            (
                "estimate",
                "estimate",
                {"estimator": "estimate_peak_memory_allocfree"},
                wrap + "(memory, 'estimate_peak_memory_allocfree', lambda all: (all[0] + 1, *all[1:]))",
            ),
            (RAISE, "drift", first_move, DRIFT),
            (RAISE, "prediction", first_move, DRIFT),
        ]
        for method, check, evidence, patch in faults:
            program = program_of(PEAKS if check == "budget" else CHAINS)
            with self.subTest(check):
                for given, shows in ((patch, True), (None, False)):
                    outcome = self.compile(program, method, check, evidence, given)
                    self.assertEqual(outcome.shows, shows, outcome.why)

    def test_another_exception_or_another_function_is_another_fault(self):
        patch = "def broken(nodes):\n    raise KeyError(1)\nmemory.topological_sort_dfs = broken"
        for evidence in ({"exception": "ValueError"}, {"exception": "KeyError", "frame": "fix.py:other"}, {}):
            self.assertFalse(self.compile(program_of(CHAINS), "dfs", "crash", evidence, patch).shows)

    def test_an_order_that_changes_between_compiles(self):
        flip = "signs = iter([1, -1] * 9)\ncomms.sink_waits = lambda nodes: nodes[:: next(signs)]"
        for patch in (flip, None):
            self.assertEqual(self.compile(program_of(PEAKS), "sink_waits", "metamorphic", {}, patch).shows, bool(patch))

    def test_a_hang_shows_as_a_timeout(self):
        # Only the pass that hangs gets a short limit, since a busy machine could make a sound one miss it.
        hang = "import time\ncomms.raise_comms = lambda n: time.sleep(1000)"
        self.assertTrue(self.compile(program_of(CHAINS), "raise_comms", "timeout", {"seconds": 2}, hang).shows)
        self.assertFalse(self.compile(program_of(CHAINS), "raise_comms", "timeout", {"seconds": 600}).shows)

    def test_a_script_that_cannot_run_has_no_verdict(self):
        for body, why in (("raise KeyError('lost')", "KeyError: 'lost'"), ("__import__('os').abort()", "signal 6")):
            broken = defined_by("broken", Code(f"def broken():\n    {body}", "peakfuzz._scripts"))
            outcome = self.run_script(confirm_script('A """ title\\', [], call(broken)))
            self.assertIsNone(outcome.shows)
            self.assertIn(why, outcome.why)


class ProgramTest(unittest.TestCase):
    def test_any_graph_gives_a_program_that_its_own_graph_gives_back(self):
        rng = random.Random(1)
        for seed in range(150):
            program = edits.mutated(program_of(random_graph(seed), rng.choice(list(StrayWait))), rng)
            case = graph_of(program)
            self.assertEqual(truth(graph_of(program_of(case))), truth(case), seed)
            if program.steps:
                compile(script({"method": SINK, "check": "drift"}, program, {}, [], []), "confirm.py", "exec")

    def test_no_name_of_a_case_becomes_code(self):
        name = "buf1\nimport hostile"
        hostile = node(name, kind="collective") | {"group": name}
        text = script({"method": SINK, "check": "drift"}, program_of({"nodes": [hostile]}), {}, [], [])
        self.assertNotIn("hostile", text)

    def test_two_ranks_of_many(self):
        sized = [{"name": "a", "size": 1, "other_sizes": [2]}]
        timed = node("A") | {"runtime_ns": 5, "other_runtimes_ns": [9, 7], "outputs": sized}
        later_two = {"runtime_ns": 9, "other_runtimes_ns": [7], "outputs": [sized[0] | {"size": 2, "other_sizes": [1]}]}
        self.assertEqual(pair_of({"nodes": [timed]}, [1, 2])["nodes"], [timed | later_two])
        aligned = pair_of({"nodes": [timed], "settings": {ALIGNMENT: True}}, [0, 1])["nodes"][0]
        self.assertEqual((aligned["runtime_ns"], aligned.get("other_runtimes_ns")), (7, None))
        both = merged({"nodes": [node("A", size=1)]}, {"nodes": [node("A", size=2)]})
        self.assertEqual(both["nodes"][0]["outputs"], timed["outputs"])
        self.assertIsNone(merged({"nodes": [node("A")]}, {"nodes": [node("B")]}))

    def test_what_cannot_be_expressed_is_named(self):
        finding = {"method": SINK, "check": "drift", "conditions": []}
        self.assertIsNone(obstacle(finding, {"case.json": CHAINS}))
        for change, words in [
            ({"conditions": ["stated sizes"]}, "stated outright"),
            ({"method": f"{SINK}+dfs"}, "cannot run"),
            ({"method": "greedy"}, "has no greedy"),
            ({"evidence": {"validator": "validate_graph_acyclic"}}, "broken graph"),
        ]:
            self.assertIn(words, obstacle(finding | change, {"case.json": CHAINS}))
