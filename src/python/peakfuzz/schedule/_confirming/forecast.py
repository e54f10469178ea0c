"""Internal: the graph that a compile is expected to make of a program.

It only steers the search, since trying a graph on stand-ins is a hundred times cheaper than a compile. A verdict rests
on the graph that the compile really made.
"""

import collections
import dataclasses

from peakfuzz._suite import Json
from peakfuzz.schedule._confirming.program import COLLECTIVES, UNIT_BYTES, Program, Step
from peakfuzz.schedule._ir_fields import COLLECTIVE_KERNELS


@dataclasses.dataclass(frozen=True)
class LoweringTraits:
    """How this PyTorch lowers a program."""

    wraps_results: bool  # A custom operation's only result is a member of a tuple.
    guards_are_fake: bool  # The edge from a reader to a later write keeps nothing alive.
    frees_gradients: bool


PLAIN = LoweringTraits(wraps_results=False, guards_are_fake=True, frees_gradients=False)


def graph_of(program: Program, traits: LoweringTraits = PLAIN) -> Json:
    """With the `PLAIN` traits, `program_of` gives the program back."""
    return _Forecast(program, traits).graph()


class _Forecast:
    def __init__(self, program: Program, traits: LoweringTraits) -> None:
        self._program, self._traits = program, traits
        self._nodes: list[Json] = []
        self._renamed: dict[str, str] = {}
        self._readers: dict[str, list[Json]] = collections.defaultdict(list)  # Since the tensor's last write.
        self._source: dict[str, list[str]] = {}  # What each collective read, by its result.
        self._chain: list[str] = []  # The outputs of the latest collective.
        self._members = 0
        self._weights: list[Json] = []  # Only those that a backward graph frees.

    def graph(self) -> Json:
        program = self._program
        for step, label in zip(program.steps, program.labels(), strict=True):
            self._lower(step, label)
        freeable = program.inputs if program.is_backward and self._traits.frees_gradients else program.freeable
        return {
            "format": "peakfuzz.graph",
            "version": 1,
            "settings": program.settings,
            "inputs": [self._sized(name) | {"freeable": name in freeable} for name in program.inputs] + self._weights,
            "nodes": self._nodes,
            "outputs": sorted(program.returned),
        }

    def _sized(self, name: str) -> Json:
        spec: Json = {"name": name, "size": self._program.sizes[name] * UNIT_BYTES}
        if name in self._program.other_sizes:
            spec["other_sizes"] = [self._program.other_sizes[name] * UNIT_BYTES]
        return spec

    def _newest(self, name: str) -> str:
        while name in self._renamed:
            name = self._renamed[name]
        return name

    def _lower(self, step: Step, label: str) -> None:
        used = step.uses + (self._source[step.result] if step.kind == "wait" else [])
        reads = [self._newest(name) for name in used]
        if step.kind == "gemm" and self._program.is_backward and self._traits.frees_gradients:
            self._weights.append(self._sized(step.result) | {"name": f"weight of {label}"})
            reads.append(self._weights[-1]["name"])
        guards = [
            self._newest(out["name"]) for t in step.writes for node in self._readers[t] for out in node["outputs"]
        ]
        after = [self._newest(name) for name in self._chain] if step.kind in COLLECTIVES else []
        weak = [] if self._traits.guards_are_fake else [name for name in dict.fromkeys(guards) if name not in reads]
        (after if self._traits.guards_are_fake else reads).extend(guards)
        node: Json = {"name": label, "kind": step.kind, "reads": list(dict.fromkeys(reads))}
        if step.kind == "slice":
            node |= {"kind": "compute", "read_sizes": {reads[0]: self._sized(step.result)["size"]}}
        if step.kind == "collective":
            node["collective"] = next(op for op in COLLECTIVE_KERNELS if op in label)
        node["after"] = [name for name in dict.fromkeys(after) if name not in reads]
        extras = {"runtime_ns": step.runtime, "group": step.group, "effect": step.effect, "weak_reads": weak}
        node |= {key: value for key, value in extras.items() if value}
        if step.other_runtime is not None:
            node["other_runtimes_ns"] = [step.other_runtime]
        self._nodes.append(node)

        wraps = self._traits.wraps_results or step.effect == "conditional"
        if step.kind == "compute" and len(step.makes) > (0 if wraps else 1):
            node["outputs"] = [{"name": label, "tuple": True}]
            for name in step.makes:
                self._members += 1
                member = self._sized(name) | {"member_of": label}
                self._nodes.append({"name": f"getitem#{self._members}", "reads": [label], "outputs": [member]})
        else:
            node["outputs"] = [self._sized(step.result) if step.makes else {"name": label}]
        for name in used:
            self._readers[name].append(node)
        for name in step.writes:
            node["outputs"].append({"name": f"{name} after {label}", "mutates": name})
            self._renamed[self._newest(name)] = node["outputs"][-1]["name"]
            self._readers[name] = []
        if step.kind in COLLECTIVES:
            self._source[step.result] = step.reads
            self._chain = [out["name"] for out in node["outputs"]]
