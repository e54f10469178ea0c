"""Internal: turns a fault of a whole graph into a small program, the stage at fault, and a setting that avoids it."""

import bisect
import contextlib
import dataclasses
import functools
import math
import os
import re
import time
from collections.abc import Iterable, Iterator
from typing import Any

import torch

from peakfuzz._capture._origin import place_of
from peakfuzz._diagnose import _running
from peakfuzz._diagnose._apart import Failed
from peakfuzz._diagnose._excerpt import Excerpt, keywords_of
from peakfuzz._diagnose._graph import Graph
from peakfuzz._diagnose._shrinking import shrunk_in_one_stage
from peakfuzz._diagnose._trials import Trials
from peakfuzz._fixing.catalogue import Catalogue
from peakfuzz._quoting import Code, call, defined_by, lazily, script
from peakfuzz._suite import Json
from peakfuzz.compile import _checks, _repro
from peakfuzz.compile._case import setting_names
from peakfuzz.compile._options import DISTRIBUTED
from peakfuzz.compile._recording import record

_SHRINKING_SECONDS = 180
_NEEDS_THE_MODEL = re.compile(
    r"(?m)torch\.ops\.(?!aten|prims|higher_order|_?c10d)|^from (?!torch|math|_?operator|builtins)"
)
# Those that cost least come first. Each is listed with the stages that it would be tried first for.
_AVOIDING: list[tuple[str, Any, tuple[str, ...]]] = [
    ("reorder_for_locality", False, ("reorder_for_locality",)),
    ("reorder_for_peak_memory", False, ("reorder_for_peak_memory", "compute_dependencies")),
    (DISTRIBUTED + "enable_simple_overlap", False, ("simple_overlap",)),
    (DISTRIBUTED + "collective_bucketing", False, ("overlap_scheduling",)),
    (DISTRIBUTED + "enable_overlap_scheduling", False, ("overlap_scheduling",)),
    (
        "reorder_for_compute_comm_overlap",
        False,
        ("reorder_communication_preserving_peak_memory", "sink_waits_iterative"),
    ),
    ("inplace_buffers", False, ("inplace_buffers",)),
    ("allow_buffer_reuse", False, ("memory_plan_reuse",)),
    ("enable_auto_functionalized_v2", False, ()),
    ("pattern_matcher", False, ("remove_noop_ops",)),
    ("max_fusion_size", 1, ("fusion",)),
    ("cpp.simdlen", 1, ("codegen",)),
    ("use_post_grad_passes", False, ("reinplace_inplaceable_ops",)),
]


def explained(
    graph: Graph, whole: Excerpt, trials: Trials, check: str, evidence: Json, scratch: str, past_fixes: bool
) -> Json:
    """The fault, with all that could be learnt of it. `past_fixes` asks for one that the catalogue's fixes leave."""
    fault = {"check": check, "headline": evidence["headline"], "symptom": evidence["symptom"]}
    fault |= {"operations": len(whole.nodes), "error": evidence.get("error")}
    fails = functools.partial(trials.shows, check=check, symptom=evidence["symptom"])

    def stage_of(excerpt: Excerpt) -> str | None:
        with contextlib.suppress(Failed):
            return str(trials.blame(excerpt, check)["stage"])
        return None

    trials.deadline = time.monotonic() + _SHRINKING_SECONDS
    for trials.has_cheap_kernels in (True, False):
        forms = [dataclasses.replace(whole, dynamic=dynamic) for dynamic in dict.fromkeys([False, graph.has_symbols])]
        if (start := next(filter(fails, forms), None)) is None:
            continue
        with _fixed(_fixes() if past_fixes else ()):
            small = shrunk_in_one_stage(start, lambda excerpt: fails(excerpt) is not None, stage_of)
        with contextlib.suppress(Failed):
            if seen := trials.stock(small, {})[0].get(check):
                fault |= _about(graph, start, small, trials, check, seen, scratch)
                trials.deadline = math.inf
                with _fixed(_fixes()):
                    return fault | {"has_more": bool(fault["bug"] and fails(start))}
    return fault | {"caveat": "a new compile of the graph's operations does not show it, so it was not shrunk"}


def _about(graph: Graph, whole: Excerpt, small: Excerpt, trials: Trials, check: str, seen: Json, scratch: str) -> Json:
    facts: Json = {"operations": len(small.nodes), "program": small.program}
    facts["places"] = [{"node": f"t{i}", **place} for i, node in enumerate(small.nodes) if (place := place_of(node))]
    with contextlib.suppress(Failed):
        facts["blame"] = trials.blame(small, check)
    facts["avoid"] = _avoiding(graph, whole, small, trials, facts.get("blame", {}).get("stage", ""))
    facts["bug"] = _bug(small, trials, facts.get("blame", {}).get("stage", ""))
    if not small.has_made_up_data:
        return facts | {"caveat": "made-up data do not show it, so there is no repro.py"}
    facts["repro"] = text = _script(graph, small, check, seen, facts.get("blame", {}).get("stage", "a compile"))
    if _NEEDS_THE_MODEL.search(small.program):
        facts["caveat"] = "repro.py needs operations or functions of yours: import or define them at its top"
    with contextlib.suppress(Failed):
        facts["function"] = trials.within(lambda: _function(small))
        facts["settings"] = graph.changed_settings()["torch._inductor.config"] | {"dynamic": small.dynamic}
    with contextlib.suppress(Failed):
        if trials.within(lambda: _repro.shows(text, os.path.join(scratch, "repro.py"))):
            return facts
    return facts | {"repro": None, "caveat": "a script of its own does not show it, so there is no repro.py"}


def _bug(small: Excerpt, trials: Trials, stage: str) -> str | None:
    """The last of the fewest fixes that mend the fault, when those for its stage come first."""
    catalogue = _catalogue()

    def is_elsewhere(name: str) -> bool:
        return all(cause["method"] != stage for cause in catalogue.bugs[name]["causes"])

    def mends(count: int) -> bool:
        with _fixed(ranked[:count]):
            return trials.mends(small, {})

    ranked = sorted(_fixes(), key=is_elsewhere)
    return ranked[bisect.bisect_left(range(len(ranked)), True, lo=1, key=mends) - 1] if mends(len(ranked)) else None


@functools.cache
def _catalogue() -> Catalogue:
    return Catalogue(os.environ["PEAKFUZZ_DIAGNOSE_BUGS"], "compile")


def _fixes() -> list[str]:
    return _catalogue().fixes_for(str(torch.__version__))


@contextlib.contextmanager
def _fixed(names: Iterable[str]) -> Iterator[None]:
    _catalogue().use(list(names))
    try:
        yield
    finally:
        _catalogue().use([])


def _function(excerpt: Excerpt) -> Json:
    program, comparison = excerpt.load()
    return record(program, comparison.inputs())


def _avoiding(graph: Graph, whole: Excerpt, small: Excerpt, trials: Trials, stage: str) -> str | None:
    """An argument of `torch.compile` with which the whole graph was right, on its real inputs."""

    def is_right(settings: Json, backend: str = "inductor") -> bool:
        with contextlib.suppress(Failed):
            return trials.mends(small, settings, backend) and not trials.stock(whole, settings, backend)[0]
        return False

    for name, value, _ in sorted(_AVOIDING if stage != "aot_autograd" else [], key=lambda row: stage not in row[2]):
        if name in setting_names() and graph.setting(name) != value and is_right({name: value}):
            return f'options={{"{name}": {value}}}'
    return next((f'backend="{backend}"' for backend in ("aot_eager", "eager") if is_right({}, backend)), None)


def _script(graph: Graph, excerpt: Excerpt, check: str, evidence: Json, stage: str) -> str:
    settings = [
        f"{home}.{name} = {value!r}"
        for home, values in graph.changed_settings().items()
        for name, value in values.items()
    ]
    imports = ["import torch._inductor.config"] if settings else []
    program = defined_by("program", Code(excerpt.source, _running.__name__))
    compiled = call(_repro.COMPILE, program, fullgraph=True, dynamic=excerpt.dynamic)
    inputs: Any = Code("inputs()", __name__)
    eager, seen = (call(_running.observe, function, inputs, **keywords_of(excerpt)) for function in (program, compiled))
    if check == "crash":
        fault = call(_repro.raises, lazily(seen), evidence["exception"])
    elif check == "aliasing":
        fault = call(_checks.wrong_sharing, eager, seen)
    else:
        fault = call(_running.differs, eager, seen, evidence["tensor"], evidence["tolerance"], evidence["jumps"])
    steps: list[object] = [Code(line, _running.__name__) for line in (*imports, *settings)]
    if "c10d" in excerpt.program:
        groups = len(torch.distributed.distributed_c10d._world.pg_names)
        steps.append(call(_running.with_alike_ranks, graph.rank, graph.world_size, groups))
    title = f"{check} in {stage}, on PyTorch {torch.__version__}. It exits 1 while the fault shows, and 0 if not."
    return script([title], steps, fault, Code(_repro.ENDING, _repro.__name__), defining=[program])
