"""What the end-to-end tests share. They run the binary that PEAKFUZZ names, or else the one that Bazel built."""

import contextlib
import functools
import json
import os
import runpy
import shlex
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PROGRAMS = ROOT / "tests/programs"
BINARY = Path(os.environ.get("PEAKFUZZ", ROOT / "bazel-bin/peakfuzz")).resolve()

CLEAN, FINDINGS, BAD_INPUT, CANNOT_RUN, INTERRUPTED = 0, 1, 2, 3, 130
RAISE, SINK = "reorder_communication_preserving_peak_memory", "sink_waits_iterative"
METHODS = [
    *("lpmf", "bfs", "dfs", "reorder_for_peak_memory", "raise_comms", "sink_waits", "reorder_compute_for_overlap"),
    *(RAISE, SINK, "simple_overlap"),
]
FINDING_FILES = {"finding.json", "case.json", "original.json", "report.txt"}
ENDLESS = 10**12  # More runs than any test lets finish.
PATIENCE = 600  # Seconds after which a command counts as hung. What is meant to hang sleeps for longer than this.


def node(name, reads="", size=1, **fields):
    """Node `A` makes buffer `a`. `reads` holds names, separated by spaces."""
    return {"name": name, "reads": reads.split(), "outputs": [{"name": name.lower(), "size": size}], **fields}


def graph(*nodes, **fields):
    return {"format": "peakfuzz.graph", "version": 1, "nodes": list(nodes), **fields}


EXAMPLE = graph(
    node("op0", "x", kind="collective", runtime_ns=900, outputs=[{"name": "b0", "size": 512}]),
    node("op1", "b0 x", kind="wait", outputs=[{"name": "b1", "mutates": "b0"}]),
    node("op2", "b1", outputs=[{"name": "b2", "size": 128}]),
    inputs=[{"name": "x", "size": 64, "freeable": True}],
    outputs=["b2"],
)
EXAMPLE_ESTIMATE = {"peak": 640, "timeline": [[576, 576], [576, 512], [640, 128]]}


def sharded_graph(nodes):
    """The graph of the benchmarks, in which the iterative passes make a move for many pairs of nodes."""
    return runpy.run_path(str(ROOT / "benchmarks/sharded_graph.py"))["sharded_graph"](nodes)


def python_command(program, *arguments):
    """A shell command for a program of tests/programs."""
    return shlex.join([sys.executable, "-I", "-S", str(PROGRAMS / program), *map(str, arguments)])


@functools.cache
def torch_python(release):
    return subprocess.run([ROOT / "tools/torch", release], stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


def kinds(findings):
    return {(finding["method"], finding["check"]) for finding in findings}


def of_check(summary, check):
    return [finding for finding in summary["findings"] if finding["check"] == check]


class CommandTest(unittest.TestCase):
    """Each test runs its commands in a folder of its own."""

    maxDiff = None

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "tmp").mkdir()
        self.environment = os.environ | {"TMPDIR": str(self.folder / "tmp"), "XDG_STATE_HOME": self.new_user()}

    def new_user(self):
        """A state folder, which holds the secret that tells a user's own findings from those of others."""
        return self.enterContext(tempfile.TemporaryDirectory())

    def write(self, name, content):
        """Writes bytes, text or JSON, and returns the name."""
        if not isinstance(content, (bytes, str)):
            content = json.dumps(content, indent=1)
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def read(self, *path):
        return json.loads(self.folder.joinpath(*path).read_bytes())

    def peakfuzz(self, *arguments, expect=CLEAN, stdin=b"", **options):
        """Runs a command, which must exit with `expect` unless that is None."""
        command = [str(BINARY), *map(str, arguments)]
        result = subprocess.run(
            command,
            input=stdin,
            capture_output=True,
            cwd=self.folder,
            env=self.environment,
            timeout=PATIENCE,
            **options,
        )
        result.stdout, result.stderr = result.stdout.decode(), result.stderr.decode()
        if expect is not None:
            self.assertEqual(result.returncode, expect, f"{shlex.join(command)}\n{result.stderr[-3000:]}")
        return result

    def json(self, *arguments, **options):
        return json.loads(self.peakfuzz(*arguments, "--json", **options).stdout)

    def fuzz(self, *arguments, runs, seed=1, jobs=1, expect=FINDINGS):
        return self.json("fuzz", *arguments, "--runs", runs, "--seed", seed, "--jobs", jobs, expect=expect)

    def refused(self, *arguments, naming, expect=BAD_INPUT):
        """The command must print nothing but a message with each of the words. For bad input, that is one line."""
        result = self.peakfuzz(*arguments, expect=expect)
        for word in naming:
            self.assertIn(word, result.stderr)
        if expect == BAD_INPUT:
            self.assertEqual(result.stdout, "")
            self.assertEqual(len(result.stderr.splitlines()), 1, result.stderr)
        return result.stderr

    @contextlib.contextmanager
    def running(self, *arguments, **options):
        """Starts a command whose output goes to the files `stdout` and `stderr`."""
        with open(self.folder / "stdout", "wb") as stdout, open(self.folder / "stderr", "wb") as stderr:
            command = [BINARY, *map(str, arguments)]
            streams = {"stdin": subprocess.DEVNULL, "stdout": stdout, "stderr": stderr}
            process = subprocess.Popen(command, cwd=self.folder, env=self.environment, **streams | options)
        try:
            yield process
        finally:
            process.kill()
            process.wait()

    def wait_until(self, condition, what):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            self.assertLess(time.monotonic(), deadline, f"gave up waiting until {what}")
            time.sleep(0.002)
