"""`peakfuzz.capture` in a process of the user's, and compiling a saved graph in one that never saw the script."""

import contextlib
import io
import json
import os
import pathlib
import runpy
import sys
import tempfile
import unittest
import warnings
from unittest import mock

import torch
from torch._inductor import async_compile, compile_fx, config, memory, scheduler  # noqa: F401

import support
from peakfuzz._capture import _graph, _saved, capture
from peakfuzz.schedule._settings import home_of

TRAIN = support.SOURCE.parents[1] / "tests/programs/train.py"


def forked(test):
    """A compile leaves state behind, which no other test may meet."""

    def in_child(self):
        self.in_child(lambda: test(self))

    return in_child


def read(path):
    return json.loads(path.read_text())


def cube(x):
    return x @ x @ x


def half_a_millisecond(_node):
    return 0.5


class CaptureTest(unittest.TestCase):
    def setUp(self):
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))

    def in_child(self, work):
        def run():
            warnings.simplefilter("ignore")
            os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(self.folder / "cache")
            config.compile_threads, config.cpp.vec_isa_ok = 1, False
            async_compile.AsyncCompile.cpp_pybinding = lambda *_: lambda *_: None
            with contextlib.redirect_stdout(io.StringIO()):
                work()

        self.assertEqual(os.waitpid(support.fork(run), 0)[1], 0, "the child printed why")

    @forked
    def test_a_block_records_what_was_compiled_before_it_and_nothing_after_it(self):
        compiled, x = torch.compile(cube), torch.randn(4, 4)
        expected, original = compiled(x), memory.reorder_for_peak_memory
        for out in "a", "a":
            with capture(self.folder / out) as recorded:
                self.assertTrue(torch.equal(compiled(x), expected))
        self.assertEqual(recorded.graphs, [self.folder / "a/run-2/rank0/000-inference/post_fusion.json"])
        self.assertEqual([node["kind"] for node in read(recorded.graphs[0])["nodes"]], ["gemm", "gemm"])
        self.assertIs(memory.reorder_for_peak_memory, original)
        with contextlib.redirect_stderr(io.StringIO()) as said, capture(self.folder / "b", recompile=False) as none:
            compiled(x)
        self.assertEqual(none.graphs, [])
        self.assertIn("nothing was captured", said.getvalue())

    @forked
    def test_settings_and_running_times_are_those_of_the_compile(self):
        limit = "sink_waits_iterative_debug_limit_to_sink"
        setattr(home_of(limit), limit, 77)
        config.reorder_for_peak_memory, config.estimate_op_runtime = False, half_a_millisecond
        with capture(self.folder) as recorded:
            torch.compile(cube)(torch.randn(4, 4))
        graph = read(recorded.graphs[0])
        self.assertEqual(graph["settings"][limit], 77)
        self.assertEqual([node["runtime_ns"] for node in graph["nodes"]], [5e5, 5e5])
        self.assertEqual(read(recorded.graphs[0].with_name("compile.json"))["config_omitted"], ["estimate_op_runtime"])

    @forked
    def test_an_input_keeps_its_size_when_its_last_reader_reads_one_row(self):
        def loss(x, v, a, w):
            y = x @ v
            return ((y[0] * a).sin() @ w + (y @ w).sum(0)).sum()

        learned = torch.randn(8, requires_grad=True), torch.randn(8, 8, requires_grad=True)
        with capture(self.folder) as recorded:
            torch.compile(loss)(torch.randn(32, 8), torch.randn(8, 8), *learned).backward()
        graph = read(recorded.graphs[1])
        self.assertIn({"name": "mm", "size": 1024, "freeable": True}, graph["inputs"])
        readers = [node for node in graph["nodes"] if "mm" in node["reads"]]
        self.assertEqual(readers[-1]["read_sizes"], {"mm": 32})

    @forked
    def test_a_failure_of_ours_never_reaches_the_script(self):
        x = torch.randn(4, 4)
        with mock.patch.object(_graph, "graph_of", side_effect=KeyError("gone")):
            with contextlib.redirect_stderr(io.StringIO()) as said, capture(self.folder):
                self.assertTrue(torch.allclose(torch.compile(cube)(x), cube(x)))
        self.assertIn("gone", said.getvalue())
        self.assertIn("gone", read(self.folder / "rank0/000-inference/compile.json")["problems"][0])

    @forked
    def test_a_pass_that_raises_leaves_its_graph(self):
        with mock.patch.object(memory, "prepare_planning_info", side_effect=ZeroDivisionError("oops")):
            with self.assertRaisesRegex(Exception, "oops"), capture(self.folder) as recorded:
                torch.compile(cube)(torch.randn(4, 4))
        self.assertEqual(len(read(recorded.graphs[0])["nodes"]), 2)
        self.assertEqual(read(recorded.graphs[0].with_name("compile.json"))["error"], "ZeroDivisionError: oops")
        with self.assertRaisesRegex(_saved.NotCompilable, "--save-compile"):
            _saved.compile_again(recorded.graphs[0].parent)

    def test_a_saved_graph_compiles_to_the_same_schedule_without_its_script(self):
        def train():
            sys.argv = ["train.py", "sharded", "dynamic", "custom", "branching"]
            with capture(self.folder / "first", save_compile=True):
                runpy.run_path(str(TRAIN), run_name="__main__")

        def again():
            with capture(self.folder / "again"):
                for saved in sorted(self.folder.glob("first/rank0/*/fx_graph.json")):
                    _saved.compile_again(saved.parent, schedule_only="004" in saved.parent.name)

        self.in_child(train)
        self.in_child(again)
        names = sorted(path.name for path in (self.folder / "first/rank0").iterdir())
        self.assertEqual((len(names), names[-1]), (8, "007-inference-subgraph"))
        for name in names:
            first, second = (self.folder / run / "rank0" / name for run in ("first", "again"))
            self.assertEqual(read(first / "post_fusion.json"), read(second / "post_fusion.json"))
            self.assertEqual(read(first / "compile.json")["passes"], read(second / "compile.json")["passes"])
