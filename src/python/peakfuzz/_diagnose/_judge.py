"""Internal: compares one graph with eager mode, and explains what differs."""

import functools
from typing import Any

import torch
from torch._subclasses.fake_tensor import is_fake

from peakfuzz._diagnose._comparing import Comparison, Modes, computed_among, copies
from peakfuzz._diagnose._graph import Graph
from peakfuzz._diagnose._running import LIBRARIES, plain_tensors, with_alike_ranks
from peakfuzz._suite import Json


def crash_of(error: BaseException) -> Json:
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


class GraphJudge:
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

        inputs, gaps, named = functools.partial(copies, self._arguments), [], ""
        comparison = Comparison(self._graph.module, inputs, self._modes, computed_among(self._arguments))
        if isinstance(self._compiled, Exception):
            return {"checks": ["crash"], "gaps": [], "found": {"crash": crash_of(self._compiled)}}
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
            named = f" ({self._graph.in_users_words(', '.join(comparison.loose[:3]))})"
            for evidence in found.values():
                evidence["headline"] = self._graph.in_users_words(evidence["headline"])
        if loose:
            gaps.append(f"{loose} of its tensors{named} could not be compared, since rounding moves them too far")
        checks = ["crash", *([] if is_empty else ["wrong-value", "aliasing"])]
        verdict: Json = {"checks": checks, "gaps": gaps, "found": found}
        verdict["trains"] = any(".grad" in name for name in comparison.eager)
        try:
            verdict["memory"] = self._memory(comparison)
        except Exception as error:
            gaps += (
                [] if "crash" in found else [f"its memory was not measured: {type(error).__name__}: {str(error)[:200]}"]
            )
        return verdict

    def explain(self, check: str, evidence: Json, past_fixes: bool) -> Json:
        from peakfuzz._diagnose._explaining import explained

        return explained(self._graph, self._whole(), self._trials, check, evidence, self._scratch, past_fixes)

    def _memory(self, comparison: Comparison) -> Json:
        tensors = [x for x in self._arguments if isinstance(x, torch.Tensor)]
        storages = [part.untyped_storage() for x in tensors for part in plain_tensors(x).values()]
        weights = [part for x in tensors if x.requires_grad and x.is_leaf for part in plain_tensors(x).values()]
        return {
            "inputs": sum({storage._cdata: storage.nbytes() for storage in storages}.values()),
            "gradients": sum(part.nbytes for part in weights),
            "eager": comparison.memory(self._graph.module),
            "compiled": comparison.memory(self._compiled),
        }

    def _whole(self) -> Any:
        from peakfuzz._diagnose._excerpt import Excerpt, Values

        values = Values(self._graph, self._arguments, self._modes)
        cuts = not self._graph.setting("fallback_random") and not isinstance(self._compiled, Exception)
        nodes = [node for node in self._graph.module.graph.nodes if node.op.startswith("call_")]
        return Excerpt(values, tuple(node for node in nodes if not (cuts and node in values.draws)), self._modes)
