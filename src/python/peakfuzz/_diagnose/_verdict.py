"""Internal: judges one graph of the script's, and writes the verdict for the binary to read."""

import functools
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from peakfuzz._capture._folders import write_json
from peakfuzz._capture._origin import place_of
from peakfuzz._capture._recorder import warn
from peakfuzz._diagnose._apart import Failed, apart
from peakfuzz._diagnose._comparing import Modes
from peakfuzz._diagnose._graph import Graph
from peakfuzz._diagnose._judge import GraphJudge, crash_of
from peakfuzz._suite import Json

_LONGEST_SECONDS = 1500  # Another rank waits 30 minutes for this one, by default.


def judge_apart(graph: Graph, compiled: Any, arguments: list[Any], folder: Path, detach: Callable[[], None]) -> None:
    """`compiled` is the function, or the exception that its compile raised."""
    graph.count_as_judged()
    start, modes = time.monotonic(), Modes.of_this_thread()
    sources = (place["source"] for place in map(place_of, graph.operations) if "source" in place)
    verdict: Json = {
        "name": graph.name,
        "rank": graph.rank,
        "frame": graph.frame,
        "recompile": graph.recompile,
        "operations": len(graph.operations),
        "source": next(sources, None),
        "torch": str(torch.__version__),
        "python": sys.executable,
    }
    scratch = tempfile.mkdtemp(prefix=f"{time.time_ns()}-", dir=folder)

    def step(work: Callable[[GraphJudge], Json]) -> Json:
        def prepared() -> Json:
            detach()
            return work(GraphJudge(graph, compiled, arguments, modes, scratch))

        return apart(prepared, max(start + _LONGEST_SECONDS - time.monotonic(), 1), log=f"{scratch}/log")

    try:
        warn(f"comparing {graph.name} with eager mode ({len(graph.operations)} operations)")
        verdict |= step(GraphJudge.compare)
    except Failed as why:
        advice = "; set CUDA_VISIBLE_DEVICES to nothing" * ("autograd's threading" in str(why))
        verdict["gaps"] = [f"its values were not compared: {why}{advice}"]
        if isinstance(compiled, Exception) and str(why).startswith(NotImplementedError.__name__):
            crash = crash_of(compiled)
            verdict["found"] = {"crash": crash | {"headline": f"Its compile {crash['symptom']}."}}
    found, verdict["faults"] = verdict.pop("found", {}), []
    is_of_the_compiler = found.get("crash", {}).get("exception") in ("InvalidCxxCompiler", "CppCompileError")
    if is_of_the_compiler and not _has_a_working_compiler(step):
        verdict["gaps"].append(f"it was not compiled: {found.pop('crash')['error'][:300]}")
    waiting = [(check, evidence, False) for check, evidence in found.items()]
    for check, evidence, past_fixes in waiting:
        warn(f"{graph.name} fails {check}: {evidence['headline']} Shrinking it.")
        fault = {"check": check, "operations": len(graph.operations), **evidence}
        try:
            fault = step(functools.partial(GraphJudge.explain, check=check, evidence=evidence, past_fixes=past_fixes))
        except Failed as why:
            fault["caveat"] = f"it could not be shrunk: {why}"
        # The graph is still wrong with every fix, so the catalogued bug must not stand for all that is wrong with it.
        if fault.get("has_more") and not past_fixes:
            waiting.append((check, evidence, True))
        if "blame" not in fault and (stage := evidence.get("in_pass")):
            fault["blame"] = {"stage": stage}
        # Our own call differs from the script's in its gradients, so an exception in it may be our doing.
        if check == "crash" and "program" not in fault and not isinstance(compiled, Exception):
            verdict["gaps"].append(f"its values were not compared: {evidence['error'][:300]}")
        else:
            verdict["faults"].append(fault)
    write_json(Path(scratch, "verdict.json"), verdict)


def _has_a_working_compiler(step: Callable[[Callable[[GraphJudge], Json]], Json]) -> bool:
    try:
        step(lambda _judge: {"sum": torch.compile(lambda x: x + x)(torch.ones(2)).tolist()})
    except Failed:
        return False
    return True
