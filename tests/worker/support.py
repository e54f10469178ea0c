"""What the tests share: workers, scripts and graphs. Children are forked, since importing torch takes seconds."""

import json
import os
import pathlib
import random
import runpy
import sys
import tempfile
import textwrap
import traceback
import warnings

SOURCE = pathlib.Path(__file__).resolve().parents[2] / "src" / "python"
sys.path.insert(0, str(SOURCE))

from torch._inductor import comms, memory  # noqa: E402

from peakfuzz import _serve  # noqa: E402
from peakfuzz.schedule._runs import true_timeline  # noqa: E402

RAISE, SINK = "reorder_communication_preserving_peak_memory", "sink_waits_iterative"
HAS_SIMPLE_OVERLAP = hasattr(comms, "simple_overlap")
HAS_BUDGETS = hasattr(comms, "_calculate_potential_peak_memory_reorder")
COUNTS_OUTPUTS = hasattr(memory, "peak_memory_from_buf_info_list")
FIXES = pathlib.Path(__file__).resolve().parents[1] / "programs"
IMPORTS = "from torch._inductor import comms, config, memory, scheduler\n"


def fork(run):
    sys.stdout.flush()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        pid = os.fork()
    if pid == 0:
        # pytest replaces the standard streams, and the child needs the real ones.
        sys.stdin, sys.stdout, sys.stderr = sys.__stdin__, sys.__stdout__, sys.__stderr__
        try:
            run()
        except SystemExit as error:
            os._exit(int(error.code or 0))
        except BaseException:
            traceback.print_exc()
            os._exit(70)
        os._exit(0)
    return pid


class Worker:
    """A worker on real pipes. `patch` is source text, which may use the names of `IMPORTS`."""

    def __init__(self, patch=None, before=None):
        self._folder = tempfile.TemporaryDirectory()
        path = pathlib.Path(self._folder.name, "change.py")
        path.write_text(IMPORTS + textwrap.dedent(patch or ""))
        (their_in, our_out), (our_in, their_out) = os.pipe(), os.pipe()

        def serve():
            os.dup2(their_in, 0)
            os.dup2(their_out, 1)
            os.dup2(os.open(path.with_name("log"), os.O_WRONLY | os.O_CREAT), 2)
            exec(IMPORTS + textwrap.dedent(before or ""), {})  # Stands for an edited checkout.
            sys.argv = ["worker.py", *(["--patch", str(path)] if patch is not None else [])]
            _serve.main()

        self._pid = fork(serve)
        os.close(their_in)
        os.close(their_out)
        self._requests, self._replies = open(our_out, "w"), open(our_in)
        self.hello = json.loads(self._replies.readline())
        self.methods = [method["name"] for method in self.hello["methods"] if not method.get("sampled")]
        self.sampled = [method["name"] for method in self.hello["methods"] if method.get("sampled")]
        self.not_tested = [entry["what"] for entry in self.hello.get("not_tested", [])]

    def ask(self, **request):
        print(json.dumps({"id": 7, **request}), file=self._requests, flush=True)
        reply = json.loads(self._replies.readline())
        assert reply.pop("id") == 7
        return reply

    def run(self, method, graph, settings=None, **more):
        return self.ask(method=method, graph=graph, settings=settings or {}, **more)

    def close(self):
        # Forked siblings hold copies of the pipe, so closing it would not end the worker.
        os.kill(self._pid, 9)
        os.waitpid(self._pid, 0)
        self._requests.close()
        self._replies.close()
        self._folder.cleanup()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


def run_script(script, mend=""):
    """Runs a repro script as a program, on a PyTorch that `mend` has changed. Returns its status and output."""
    with tempfile.TemporaryDirectory() as folder:
        path, log = pathlib.Path(folder, "repro.py"), pathlib.Path(folder, "log")
        path.write_text(script)

        def main():
            sys.stdout = sys.stderr = open(log, "w", buffering=1)
            exec(IMPORTS + textwrap.dedent(mend), {})
            sys.argv = [str(path)]
            runpy.run_path(str(path), run_name="__main__")

        status = os.waitstatus_to_exitcode(os.waitpid(fork(main), 0)[1])
        return status, log.read_text()


def node(name, reads="", size=1, kind="compute", after="", **output):
    """Node `A` makes buffer `a`. `reads` and `after` are names, separated by spaces."""
    out = {"name": name.lower(), **(output or {"size": size})}
    return {"name": name, "kind": kind, "reads": reads.split(), "after": after.split(), "outputs": [out]}


def graph(*nodes, inputs=None, outputs=""):
    freeable = [{"name": name, "size": size} for name, size in (inputs or {}).items()]
    return {"inputs": freeable, "nodes": list(nodes), "outputs": outputs.split()}


def wait(name, source):
    return node(name, source, kind="wait", mutates=source)


def names(case):
    return [spec["name"] for spec in case["nodes"]]


def truth(case, order=None):
    return [list(step) for step in true_timeline(case, order or names(case))]


# The input is charged to the first node, and moves with it.
FIRST_NODE_DRIFT = graph(node("A"), node("C", "i", kind="collective"), wait("W", "c"), inputs={"i": 1})
# The collective may only start after A, by a fake dependency.
GUARDED = graph(node("A"), node("C", kind="collective", after="a"), wait("W", "c"), node("B", size=9))
# The same in Inductor's shapes: the collective overwrites what A reads.
OVERWRITTEN = graph(
    node("P"),
    node("A", "p"),
    node("C", "p", kind="collective", after="a", mutates="p"),
    wait("W", "c"),
    node("B", size=9),
)
# Every iterative pass moves something here, and keeps its books right.
MOVABLE = graph(node("P", size=9), node("A"), node("C", kind="collective"), wait("W", "c"), node("B"))


def random_graph(seed, freeable=True):
    """Has every shape of the format but `after`, whose accounting differs between releases."""
    rng = random.Random(seed)
    inputs = [{"name": f"arg{i}", "size": rng.randint(0, 99), "freeable": freeable and i > 0} for i in range(3)]
    usable, tuples, nodes = [i["name"] for i in inputs], [], []
    for i in range(rng.randint(0, 12)):
        reads, outputs = rng.sample(usable, rng.randint(0, 3)), []
        for j in range(rng.choice([0, 1, 1, 1, 2])):
            out, roll = {"name": f"b{i}.{j}", "size": rng.randint(0, 99)}, rng.random()
            if roll < 0.2 and reads:
                out = {"name": out["name"], "mutates": rng.choice(reads)}
                out |= {"size_alloc": 50, "size_free": 50} if roll < 0.07 else {}
            elif roll < 0.3:
                out |= {"size_alloc": rng.randint(100, 199), "size_free": rng.randint(0, 99)}
            elif roll < 0.7:
                if tuples and roll > 0.4:
                    out["member_of"] = rng.choice(tuples)
                    reads = list(dict.fromkeys([*reads, out["member_of"]]))
                if roll < 0.5:
                    out["tuple"] = True
                    del out["size"]
            outputs.append(out)
        kind = rng.choice(["compute", "compute", "gemm", "collective", "sync_collective", "wait"])
        nodes.append({"name": f"op{i}", "kind": kind, "runtime_ns": i, "reads": reads, "outputs": outputs})
        usable += [out["name"] for out in outputs]
        tuples += [out["name"] for out in outputs if out.get("tuple")]
    return {"inputs": inputs, "nodes": nodes, "outputs": rng.sample(usable, 2)}
