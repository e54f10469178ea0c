"""Internal: judges one graph of the script's, and writes the verdict for the binary to read."""

import functools
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch._subclasses.fake_tensor import is_fake

from peakfuzz._capture._folders import write_json
from peakfuzz._capture._origin import place_of
from peakfuzz._capture._recorder import warn
from peakfuzz._diagnose._apart import Failed, apart
from peakfuzz._diagnose._comparing import Comparison, Modes, computed_among, copies
from peakfuzz._diagnose._graph import Graph
from peakfuzz._diagnose._running import LIBRARIES, plain_tensors, with_alike_ranks
from peakfuzz._suite import Json

_LONGEST_SECONDS = 1500  # Another rank waits 30 minutes for this one, by default.


def judge_apart(graph: Graph, compiled: Any, arguments: list[Any], folder: Path, detach: Callable[[], None]) -> None:
    """`compiled` is the function, or the exception that its compile raised."""
    graph.count_as_judged()
    start, modes = time.monotonic(), Modes.of_this_thread()
    places = [place for place in map(place_of, graph.operations[:1]) if "source" in place]
    verdict: Json = {
        "name": graph.name,
        "rank": graph.rank,
        "frame": graph.frame,
        "recompile": graph.recompile,
        "operations": len(graph.operations),
        "source": places[0]["source"] if places else None,
        "torch": str(torch.__version__),
        "python": sys.executable,
    }
    scratch = tempfile.mkdtemp(prefix=f"{time.time_ns()}-", dir=folder)

    def step(work: Callable[["_Judge"], Json]) -> Json:
        def prepared() -> Json:
            detach()
            return work(_Judge(graph, compiled, arguments, modes, scratch))

        return apart(prepared, max(start + _LONGEST_SECONDS - time.monotonic(), 1), log=f"{scratch}/log")

    try:
        warn(f"comparing {graph.name} with eager mode ({len(graph.operations)} operations)")
        verdict |= step(_Judge.compare)
    except Failed as why:
        advice = "; set CUDA_VISIBLE_DEVICES to nothing" * ("autograd's threading" in str(why))
        verdict["gaps"] = [f"its values were not compared: {why}{advice}"]
        if isinstance(compiled, Exception) and str(why).startswith(NotImplementedError.__name__):
            crash = _crash_of(compiled)
            verdict["found"] = {"crash": crash | {"headline": f"Its compile {crash['symptom']}."}}
    found, verdict["faults"] = verdict.pop("found", {}), []
    is_of_the_compiler = found.get("crash", {}).get("exception") in ("InvalidCxxCompiler", "CppCompileError")
    if is_of_the_compiler and not _has_a_working_compiler(step):
        verdict["gaps"].append(f"it was not compiled: {found.pop('crash')['error'][:300]}")
    for check, evidence in found.items():
        warn(f"{graph.name} fails {check}: {evidence['headline']} Shrinking it.")
        fault = {"check": check, "operations": len(graph.operations), **evidence}
        try:
            fault = step(functools.partial(_Judge.explain, check=check, evidence=evidence))
        except Failed as why:
            fault["caveat"] = f"it could not be shrunk: {why}"
        if "blame" not in fault and (stage := evidence.get("in_pass")):
            fault["blame"] = {"stage": stage}
        # Our own call differs from the script's in its gradients, so an exception in it may be our doing.
        if check == "crash" and "program" not in fault and not isinstance(compiled, Exception):
            verdict["gaps"].append(f"its values were not compared: {evidence['error'][:300]}")
        else:
            verdict["faults"].append(fault)
    write_json(Path(scratch, "verdict.json"), verdict)


def _has_a_working_compiler(step: Callable[[Callable[["_Judge"], Json]], Json]) -> bool:
    try:
        step(lambda _judge: {"sum": torch.compile(lambda x: x + x)(torch.ones(2)).tolist()})
    except Failed:
        return False
    return True


def _crash_of(error: BaseException) -> Json:
    from peakfuzz._diagnose._trials import crash_fault

    return crash_fault(error)


def _refuse_to_communicate() -> None:
    """A process group's threads are not forked, so a call that reached it would wait forever."""

    def refuse(*_args: Any, **_kwargs: Any) -> None:
        raise NotImplementedError("it sends, receives, or calls a collective inside a custom operation")

    LIBRARIES.append(torch.library.Library("c10d", "IMPL"))
    for name in torch._C._dispatch_get_all_op_names():
        if name.startswith("c10d::") and "check_for_nan" not in name:
            LIBRARIES[-1].impl(name, refuse, "CPU")


class _Judge:
    """Lives in a fork. The modules that compile are imported only there, so that they leave the script alone."""

    def __init__(self, graph: Graph, compiled: Any, arguments: list[Any], modes: Modes, scratch: str) -> None:
        from peakfuzz._diagnose._trials import Trials, prepare_for_compiles

        self._graph, self._compiled, self._arguments, self._modes, self._scratch = (
            graph,
            compiled,
            arguments,
            modes,
            scratch,
        )
        for tensor in (value for value in arguments if isinstance(value, torch.Tensor)):
            if is_fake(tensor) or tensor.device.type != "cpu":
                raise NotImplementedError(f"an input is {'fake' if is_fake(tensor) else f'on {tensor.device.type}'}")
        if any(isinstance(value, (list, tuple)) for value in arguments):
            raise NotImplementedError("it takes its inputs in a list, as the graphs of compiled autograd do")
        prepare_for_compiles()
        if torch.distributed.is_available() and torch.distributed.is_initialized():
            with_alike_ranks(graph.rank, graph.world_size, 0)
            if torch.distributed.get_backend() != "fake":
                _refuse_to_communicate()
        self._trials = Trials(graph.options, scratch, patience=120 + 5 * graph.compile_seconds)

    def compare(self) -> Json:
        from peakfuzz._diagnose._trials import faults_of

        inputs, gaps = functools.partial(copies, self._arguments), []
        comparison = Comparison(self._graph.module, inputs, self._modes, computed_among(self._arguments))
        if isinstance(self._compiled, Exception):
            return {"checks": ["crash"], "gaps": [], "found": {"crash": _crash_of(self._compiled)}}
        if comparison.draws and not self._graph.setting("fallback_random"):
            whole = self._whole()
            found, loose, is_empty = self._trials.stock(whole, {}) if whole.nodes else ({}, 0, True)
            count = len(self._graph.operations) - len(whole.nodes)
            how = f"{'at static sizes, and ' * self._graph.has_symbols}without the {count} that draw"
            gaps.append(f"Inductor draws other numbers than eager mode, so its operations were compiled again {how}")
            if crash := found.pop("crash", None):
                raise NotImplementedError(f"without the operations that draw, it {crash['error'][:200]}")
        else:
            found = faults_of(comparison, self._compiled)[0]
            loose, is_empty = len(comparison.loose), comparison.proved_nothing or "crash" in found
        if loose:
            gaps.append(f"{loose} of its tensors could not be compared, since rounding moves them too far")
        checks = ["crash", *([] if is_empty else ["wrong-value", "aliasing"])]
        verdict: Json = {"checks": checks, "gaps": gaps, "found": found}
        verdict["trains"] = any(".grad" in name for name in comparison.eager)
        try:
            tensors = [
                x for value in self._arguments if isinstance(value, torch.Tensor) for x in plain_tensors(value).values()
            ]
            held = sum({x.untyped_storage()._cdata: x.untyped_storage().nbytes() for x in tensors}.values())
            peaks = {"eager": comparison.peak(self._graph.module), "compiled": comparison.peak(self._compiled)}
            verdict["memory"] = {"inputs": held, **peaks}
        except Exception as error:
            gaps += (
                [] if "crash" in found else [f"its memory was not measured: {type(error).__name__}: {str(error)[:200]}"]
            )
        return verdict

    def explain(self, check: str, evidence: Json) -> Json:
        from peakfuzz._diagnose._explaining import explained

        return explained(self._graph, self._whole(), self._trials, check, evidence, self._scratch)

    def _whole(self) -> Any:
        from peakfuzz._diagnose._excerpt import Excerpt, Values

        values = Values(self._graph, self._arguments, self._modes)
        cuts = not self._graph.setting("fallback_random") and not isinstance(self._compiled, Exception)
        nodes = [node for node in self._graph.module.graph.nodes if node.op.startswith("call_")]
        return Excerpt(values, tuple(node for node in nodes if not (cuts and node in values.draws)), self._modes)
