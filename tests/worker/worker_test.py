"""The worker as a process: its start, its streams, patches and coverage."""

import json
import os
import pathlib
import subprocess
import sys
import tempfile
import textwrap
import unittest

from support import HAS_BUDGETS, HAS_SIMPLE_OVERLAP, MOVABLE, RAISE, SINK, SOURCE, Worker, graph, names, node


def run_worker(text="", flags=(), arguments=(), **environment):
    command = [sys.executable, "-B", *flags, str(SOURCE / "peakfuzz" / "worker.py"), *arguments]
    done = subprocess.run(command, input=text, capture_output=True, text=True, env=os.environ | environment)
    return done, [json.loads(line) for line in done.stdout.splitlines()]


def uses(worker):
    return {entry["name"]: entry["calls"] for entry in worker.ask(op="status")["patched"]}


class StartTest(unittest.TestCase):
    def test_a_batch_is_answered_in_turn_and_prints_go_to_standard_error(self):
        with tempfile.TemporaryDirectory() as folder:
            pathlib.Path(folder, "worker.py").write_text("WORD = 'noise'")  # The entry point must not shadow it.
            patch = pathlib.Path(folder, "patch.py")
            patch.write_text(
                "import os, worker\nfrom torch._inductor import comms\nprint(worker.WORD)\n"
                "comms.sink_waits = lambda nodes: os.write(1, b'more') and nodes[::-1]\n"
            )
            requests = [{"id": 1, "method": "sink_waits", "graph": MOVABLE}, {"id": 2, "method": "dfs"}]
            text = "".join(json.dumps(request) + "\n" for request in requests)
            done, (hello, first, second) = run_worker(text, arguments=["--patch", str(patch)], PYTHONPATH=folder)
        self.assertEqual((done.returncode, hello["name"], second["id"]), (0, "torch", 2))
        self.assertEqual(first, {"id": 1, "order": names(MOVABLE)[::-1]})
        self.assertIn("noise\nmore", done.stderr)

    def test_missing_torch_says_what_to_do(self):
        _, [hello] = run_worker(flags=["-S"], PYTHONPATH="")
        self.assertRegex(hello["unavailable"], "cannot import torch.*--python")

    def test_unsupported_torch_says_what_it_lacks(self):
        with Worker(before="del memory.estimate_peak_memory_allocfree") as worker:
            self.assertRegex(worker.hello["unavailable"], "not supported.*estimate_peak_memory_allocfree.*--python")

    def test_a_patch_that_raises(self):
        with Worker("1 / 0") as worker:
            self.assertRegex(worker.hello["unavailable"], "change.py failed at line 2: ZeroDivisionError")

    def test_first_line_describes_the_release(self):
        with Worker() as worker:
            hello = worker.hello
            self.assertEqual(worker.ask(op="status"), {"patched": []})
            self.assertIn("unsupported", worker.run("estimate+dfs", MOVABLE))
        self.assertEqual(len(worker.methods), 9 + HAS_SIMPLE_OVERLAP)
        self.assertEqual("simple_overlap" in worker.not_tested, not HAS_SIMPLE_OVERLAP)
        self.assertFalse([what for what in worker.not_tested if " " in what])
        self.assertEqual(len(hello["settings"]) + len(hello["fixed_settings"]), 16 + len(worker.sampled))
        budget = "reorder_iterative_peak_memory_budget"
        self.assertEqual(hello["settings" if HAS_BUDGETS else "fixed_settings"][budget], 0.2 if HAS_BUDGETS else 0)
        old = hello["version"].startswith(("2.9.", "2.10."))
        self.assertEqual([m["name"] for m in hello["methods"] if m.get("guards_as_reads")], [RAISE, SINK] * old)


class PatchTest(unittest.TestCase):
    def test_calls_are_counted_however_a_function_was_replaced(self):
        patch = """
            import functools
            comms.sink_waits.__code__ = (lambda nodes: nodes).__code__
            comms.raise_comms = lambda nodes: nodes
            memory.topological_sort_bfs = functools.partial(list)
            scheduler.ExternKernelSchedulerNode.get_estimated_runtime = lambda node: 1.0
            lpmf = memory.topological_sort_lpmf
            memory.topological_sort_lpmf = lambda *args: lpmf(*args)
        """
        with Worker(patch) as worker:
            for method in ("sink_waits", "sink_waits", "bfs", "reorder_compute_for_overlap", "reorder_for_peak_memory"):
                self.assertIn("order", worker.run(method, MOVABLE))
            calls = uses(worker)
        expected = {
            "comms.sink_waits": 2,
            "comms.raise_comms": 0,
            "memory.topological_sort_bfs": 2,
            "memory.topological_sort_lpmf": 1,
            "scheduler.ExternKernelSchedulerNode.get_estimated_runtime": 5,
        }
        self.assertEqual(calls, expected)

    def test_the_profiler_for_older_pythons_sees_the_same(self):
        patch, replies = f"old = comms.{RAISE}; comms.{RAISE} = lambda nodes: old(nodes)", []
        for before in ("", "from peakfuzz import _hooks; _hooks.monitoring = None"):
            with Worker(patch, before) as worker:
                replies.append((worker.run(RAISE, MOVABLE), uses(worker)))
        self.assertEqual(replies[0], replies[1])
        self.assertIn("predicted", replies[0][0]["moves"][0])

    def test_a_changed_setting_becomes_the_default_and_counts_when_a_pass_reads_its_value(self):
        name = "sink_waits_iterative_debug_limit_to_sink"
        with Worker(f"getattr(comms, 'config_comms', config).{name} = 0") as worker:
            self.assertEqual(worker.hello["settings"][name], 0)
            self.assertNotEqual(worker.run(SINK, MOVABLE, {name: None})["order"], names(MOVABLE))
            worker.run("bfs", MOVABLE)
            self.assertEqual(list(uses(worker).values()), [0])
            self.assertEqual(worker.run(SINK, MOVABLE)["order"], names(MOVABLE))
            [(setting, reads)] = uses(worker).items()
        self.assertEqual((setting.split(".")[1], reads > 0), (name, True))

    def test_functions_are_counted_wherever_they_are_installed(self):
        patch = """
            import functools, torch
            from torch._inductor import lowering, pattern_matcher
            from torch._inductor.custom_graph_pass import CustomGraphPass
            from torch._inductor.fx_passes import post_grad
            class Pass(CustomGraphPass):
                def __call__(self, graph): pass
                def uuid(self): return 1
            def first(nodes): return nodes
            def second(nodes, more): return nodes
            def traced(function): return functools.wraps(function)(lambda *args: function(*args))
            config.post_grad_custom_post_pass = Pass()
            config._post_fusion_custom_pass = first
            config.reorder_for_compute_comm_overlap_passes += [first, functools.partial(second, more=1)]
            @lowering.register_lowering(torch.ops.aten.frac)
            def lower(x): return x
            pattern = pattern_matcher.CallFunction(torch.ops.aten.neg.default, pattern_matcher.Arg())
            @pattern_matcher.register_graph_pattern(pattern, pass_dict=post_grad.pass_patterns[1])
            def handle(match, x): pass
            torch.fx.Graph.lint = lambda graph: None
            comms.sink_wiats = lambda nodes: nodes
            memory.topological_sort_bfs = traced(memory.topological_sort_bfs)
            memory.topological_sort_dfs = traced(memory.topological_sort_dfs)
            comms.raise_comms = comms.reorder_compute_for_overlap
            def run_passes(nodes):
                config.post_grad_custom_post_pass.uuid()
                return config.reorder_for_compute_comm_overlap_passes[-2](nodes)
            comms.sink_waits = run_passes
        """
        with Worker(patch) as worker:
            for method in ("sink_waits", "bfs", "reorder_compute_for_overlap"):
                self.assertIn("order", worker.run(method, MOVABLE))
            counted, gaps = uses(worker), worker.ask(op="status")["not_tested"]
        passes = "config.reorder_for_compute_comm_overlap_passes"
        used = {"comms.sink_waits", "memory.topological_sort_bfs", f"{passes}[first]"}
        unused = {"config.post_grad_custom_post_pass", "config._post_fusion_custom_pass", f"{passes}[partial]"}
        unused |= {"memory.topological_sort_dfs", "comms.raise_comms", "comms.sink_wiats", "torch.fx.graph.Graph.lint"}
        unused |= {"lowering.lowerings[lower]", "fx_passes.post_grad.pass_patterns[handle]"}
        self.assertEqual(counted, dict.fromkeys(used, 1) | dict.fromkeys(unused, 0))
        self.assertEqual({gap["what"] for gap in gaps}, unused)

    def test_only_real_reads_of_settings_and_constants_count(self):
        source = """
            LIMIT, UNREAD = 1, 1
            def sink_waits(nodes):
                with config.patch({"triton.cudagraphs": False}):
                    config.get_config_copy(), config.triton.cudagraphs, config.cpp.threads
                return nodes if LIMIT else UNREAD
        """
        patch = "config.triton.cudagraphs = True; config.cpp.threads = 3; comms.LIMIT = comms.UNREAD = 2"
        with Worker(patch, before=f"exec({textwrap.dedent(source)!r}, vars(comms))") as worker:
            worker.run("sink_waits", MOVABLE)
            expected = {"config.triton.cudagraphs": 0, "config.cpp.threads": 1, "comms.LIMIT": 1, "comms.UNREAD": 0}
            self.assertEqual(uses(worker), expected)

    def test_a_patch_that_changes_nothing(self):
        with Worker("import torch._inductor.compile_fx; comms.sink_waits = comms.sink_waits") as worker:
            self.assertEqual(worker.ask(op="status"), {"patched": []})

    def test_crashes_are_told_from_shortcomings_of_the_stand_ins(self):
        patch = """
            def typo(nodes): return nodes[0].get_nmae()
            comms.sink_waits = typo
            comms.raise_comms = lambda nodes: comms.V.graph.wrapper_code
            comms.reorder_compute_for_overlap = lambda nodes: [nodes[0], nodes[0], "P", [], None]
            memory.topological_sort_bfs = lambda nodes: None
        """
        with Worker(patch) as worker:
            crash = worker.run("sink_waits", MOVABLE)
            self.assertEqual((crash["exception"], crash["frame"]), ("AttributeError", "change.py:typo"))
            self.assertIn("GraphLowering.wrapper_code", worker.ask(method="raise_comms")["unsupported"])
            order = worker.ask(method="reorder_compute_for_overlap")["order"]
            self.assertEqual([name for name in order if name in names(MOVABLE)], ["P", "P"])
            self.assertEqual(worker.ask(method="bfs")["order"], ["<foreign NoneType>"])

    def test_a_stack_overflow_names_the_frame_that_repeats(self):
        chain = graph(*[node(f"N{i}", f"n{i - 1}" * (i > 0), size=9000 - i) for i in range(2100)])
        chain["nodes"][0]["outputs"][0]["size"] = 10**6
        with Worker() as worker:
            crash = worker.run("dfs", chain)
        self.assertEqual((crash["exception"], crash["frame"]), ("RecursionError", "memory.py:visit"))


class CoverageTest(unittest.TestCase):
    def test_common_branches_leave_the_replies_but_not_the_report(self):
        with Worker() as worker:
            first, *_, last = (worker.run("bfs", MOVABLE, cover=True)["covered"] for _ in range(30))
            rows = worker.ask(op="status", cover=True)["coverage"]
            self.assertTrue(set(worker.run("dfs", MOVABLE, cover=True)["covered"]) - set(first))
        self.assertLess(set(last), set(first))
        self.assertGreater(sum(row["reached"] for row in rows if "to" in row), len(last))

    def test_branches_have_the_same_numbers_in_every_worker(self):
        with Worker() as one, Worker() as other:
            self.assertNotIn("covered", one.run("bfs", MOVABLE))
            other.run("lpmf", MOVABLE, cover=True)
            covered = one.run(RAISE, MOVABLE, cover=True)["covered"]
            self.assertEqual(other.run(RAISE, MOVABLE, cover=True)["covered"], covered)
            self.assertLess(len(one.run(RAISE, graph(node("A")), cover=True)["covered"]), len(covered))
            rows = one.ask(op="status", cover=True)["coverage"]
        self.assertEqual({row["file"] for row in rows}, {"comms.py", "memory.py"})
        self.assertFalse([row for row in rows if row["function"] == "topological_sort_bfs" and row["reached"]])
        both_ways = [row["reached"] for row in rows if row["source"] == "if not has_collectives:" and "to" in row]
        self.assertEqual(both_ways, [True, True])
