"""Internal: answers the requests of the `metadata` suite."""

import logging
import os
import traceback
from types import CodeType, FunctionType
from typing import Any

import torch
from torch._inductor import fx_utils, lowering
from torch._subclasses.fake_tensor import FakeTensorMode

from peakfuzz import _hooks
from peakfuzz._patches import Patches
from peakfuzz._sources import source_of
from peakfuzz._suite import Json, Suite, Unsupported
from peakfuzz.metadata import _repro, _values
from peakfuzz.metadata._checks import TAKES_MODULE, ask, new_updater, update
from peakfuzz.metadata._graphs import AddressTaken, Declined, LiveGraph, function_named, root_module

_QUERIES = ("is_node_realized", "matches_module_function_pattern", "count_flops_fx")
_MOST_CACHED_CALLS = 20_000


def create() -> Suite:
    return MetadataSuite()


class MetadataSuite:
    def __init__(self) -> None:
        # A graph that PyTorch declines is an answer here, and its log would bury everything else.
        for name in ("torch._subclasses.fake_tensor", "torch.fx.experimental"):
            logging.getLogger(name).setLevel(logging.CRITICAL)
        self._code = _code_of(fx_utils) + _code_of(fx_utils.FakeTensorUpdater)
        self._last: tuple[str, LiveGraph] | None = None

    def attach(self, patches: Patches) -> Json:
        self._patches = patches
        functions = {name: getattr(fx_utils, name) for name in _QUERIES if hasattr(fx_utils, name)}
        not_tested = [{"what": q, "why": "this PyTorch does not have it"} for q in _QUERIES if q not in functions]
        functions["incremental_update"] = fx_utils.FakeTensorUpdater.incremental_update
        functions["propagate"] = torch.fx.passes.fake_tensor_prop.FakeTensorProp.run_node
        return {
            "extensions": [],
            "methods": [{"name": name} for name in functions],
            "sources": {name: source_of(function) for name, function in functions.items()},
            # The releases whose updater takes a module are those that exclude changes to a graph's inputs and outputs.
            "fixed_outputs": TAKES_MODULE,
            "functions_only": True,
            "fallbacks": sorted(map(str, lowering.fallbacks)),
            "realizes_inputs": sorted(map(str, lowering.needs_realized_inputs)),
            "not_tested": not_tested,
        }

    def is_stand_in(self, value: object) -> bool:
        return False

    def forget_code(self) -> None:
        pass

    def code_under_test(self) -> list[CodeType]:
        return self._code

    def repro(self, request: Json) -> str:
        return _repro.script(request, self._patches.sources)

    def answer(self, request: Json) -> Json:
        method = request.get("method")
        if method not in ("incremental_update", "propagate", *_QUERIES):
            raise Unsupported(f"this PyTorch has no method {method!r}")
        _hooks.rearm()
        if len(FakeTensorMode.cache) > _MOST_CACHED_CALLS:
            FakeTensorMode.cache_clear()
        rounds: list[Json] = []
        try:
            if method == "incremental_update":
                try:
                    self._update(request, rounds)
                except AddressTaken:
                    rounds.clear()
                    self._update(request, rounds)
            elif method == "propagate":
                live = self._unedited(request)
                rounds.append(_start(live))
            else:
                live = self._unedited(request)
                return {"answers": [_ask(method, live, question) for question in request["questions"]]}
        except Declined as refusal:
            return {"rounds": rounds, "declined": str(refusal)}
        return {"rounds": rounds}

    def _unedited(self, request: Json) -> LiveGraph:
        """One graph serves all the methods that only look at it."""
        key = repr(request["graph"])
        if self._last is None or self._last[0] != key:
            self._last = key, LiveGraph(request["graph"], has_symbols=request["has_symbols"])
        return self._last[1]

    def _update(self, request: Json, rounds: list[Json]) -> None:
        live = LiveGraph(request["graph"], has_symbols=request["has_symbols"])
        rounds.append(_start(live))
        updater = new_updater(root_module(), live.graph)
        for steps in request["rounds"]:
            live.edit(steps, reuses_addresses=request["reuses_addresses"])
            outcome: Json = {}
            before = live.kept()
            entered_for = live.mode.entered_for = []
            try:
                update(updater, live.mode)
            except Exception as error:
                outcome["raised"] = self._describe(error)
            finally:
                live.mode.entered_for = None
            recomputed = dict.fromkeys(live.names[node] for node in entered_for)
            # The list is left out if a value changed without our seeing it, as under a patched updater.
            if all(name in recomputed or value is before[name] for name, value in live.kept().items()):
                outcome["recomputed"] = list(recomputed)
            rounds.append(outcome | _figures(live, live.full()))
            if "raised" in outcome or rounds[-1]["kept"] != rounds[-1]["full"]:
                return

    def _describe(self, error: Exception) -> Json:
        """What an operation raises depends on the operation. The cause is where the updater called it."""
        frames = [frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__)]
        ours = [code for code in frames if code.co_filename in (fx_utils.__file__, *self._patches.files)] or frames
        place = f"{os.path.basename(ours[-1].co_filename)}:{ours[-1].co_name}"
        return {
            "place": f"raises {type(error).__name__} in {place}"
            if ours[-1] is frames[-1]
            else f"a call from {place} raises",
            "error": f"{type(error).__name__}: {error}"[:2000],
        }


def _code_of(owner: Any) -> list[CodeType]:
    functions = [value for value in vars(owner).values() if isinstance(value, FunctionType)]
    return [function.__code__ for function in functions if function.__globals__ is vars(fx_utils)]


def _unknown_sizes(live: LiveGraph, full: dict[str, Any], kept: dict[str, Any]) -> _values.Sizes:
    makers = [name for name in full if torch.Tag.dynamic_output_shape in getattr(live.nodes[name].target, "tags", ())]
    return _values.data_dependent_sizes(makers, full, kept)


def _start(live: LiveGraph) -> Json:
    full = live.kept()
    return {"full": _values.describe(full, live.example_sizes | _unknown_sizes(live, full, full))}


def _figures(live: LiveGraph, full: dict[str, Any]) -> Json:
    kept = live.kept()
    unknown = _unknown_sizes(live, full, kept)

    def at(sizes: _values.Sizes) -> Json:
        both = sizes | unknown
        return {"full": _values.describe(full, both), "kept": _values.describe(kept, both)}

    figures = at(live.example_sizes)
    if figures["full"] == figures["kept"]:
        for sizes in _values.other_sizes(live.example_sizes, live.mode.shape_env):
            if (other := at(sizes))["full"] != other["kept"]:
                changes = [f"{live.example_sizes[s]} is {n}" for s, n in sizes.items() if n != live.example_sizes[s]]
                return figures | {"elsewhere": other | {"sizes": " and ".join(changes)}}
    return figures


def _ask(method: str, live: LiveGraph, question: Json) -> int:
    pattern = None
    if "module" in question:
        function = function_named(question["function"]) if "function" in question else question["method"]
        pattern = (getattr(torch.nn, question["module"]), function)
    answer = ask(method, root_module(), live.nodes[question["node"]], pattern)
    return int(answer.node.expr.xreplace(live.example_sizes) if isinstance(answer, torch.SymInt) else answer)
