"""Internal: a graph as a program can state it. Its steps name tensors, and Inductor derives every edge."""

import collections
import dataclasses
import itertools
from collections.abc import Iterator

from peakfuzz._suite import Json

UNIT_BYTES = 64  # Sizes count units of 16 floats, which every collective can split and a gemm can fold.
COLLECTIVES = ("collective", "sync_collective")


@dataclasses.dataclass(eq=False)
class Step:
    """A collective reads one tensor and makes one, or writes one in place. A wait writes that result.

    A `slice` multiplies the start of one tensor by another. It is the one step for which Inductor generates a kernel.
    """

    name: str
    kind: str = "compute"
    reads: list[str] = dataclasses.field(default_factory=list)
    writes: list[str] = dataclasses.field(default_factory=list)
    makes: list[str] = dataclasses.field(default_factory=list)
    runtime: float = 0
    other_runtime: float | None = None  # On the second rank, if it differs.
    group: str = ""
    effect: str = ""
    origin: str = ""  # The node of the case that it stands for.

    @property
    def uses(self) -> list[str]:
        return self.reads + self.writes

    @property
    def result(self) -> str:
        return (self.makes + self.writes)[0]


@dataclasses.dataclass
class Program:
    steps: list[Step]
    sizes: dict[str, int]
    inputs: list[str]
    freeable: set[str]  # Only a backward graph frees inputs: those that were saved for it. Its others are gradients.
    returned: set[str]
    settings: Json
    other_sizes: dict[str, int] = dataclasses.field(default_factory=dict)  # Those that differ on the second rank.

    @property
    def is_backward(self) -> bool:
        return bool(self.freeable)

    def new_tensor(self, size: int, stem: str = "buf") -> str:
        name = next(name for name in _numbered(stem, len(self.sizes)) if name not in self.sizes)
        self.sizes[name] = size
        return name

    def new_input(self) -> str:
        self.inputs.append(self.new_tensor(1, "in"))
        return self.inputs[-1]

    def copy_size(self, source: str, target: str) -> None:
        self.sizes[target] = self.sizes[source]
        self.other_sizes.pop(target, None)
        if source in self.other_sizes:
            self.other_sizes[target] = self.other_sizes[source]

    def new_step(self, kind: str = "compute", **uses: list[str]) -> Step:
        """A step with a name of its own, provided that it joins `steps` before the next is made."""
        taken = {step.name for step in self.steps}
        step = Step(next(name for name in _numbered("op", len(taken)) if name not in taken), kind)
        vars(step).update(uses)
        return step

    def kernel(self, step: Step) -> str:
        """The function that a step calls."""
        if step.kind == "collective" and step.makes:
            source, result = self.sizes[step.reads[0]], self.sizes[step.result]
            even = {2 * source: "all_gather_into_tensor", source / 2: "reduce_scatter_tensor"}
            uneven = self.other_sizes.keys() & {step.reads[0], step.result}
            return even[result] if result in even and not uneven else "all_to_all_single"
        if step.effect == "conditional":
            return "cond"
        if step.kind == "slice":
            return "kernel"
        if step.kind == "gemm":
            return "addmm" if len(step.reads) == 2 else "mm"
        return {"collective": "all_reduce_", "sync_collective": "shard_dim_alltoall", "wait": "wait_tensor"}.get(
            step.kind, step.name
        )

    def labels(self) -> list[str]:
        """What `watching.labels` calls each step in the compile."""
        seen: collections.Counter[str] = collections.Counter()
        labels = []
        for step in self.steps:
            seen[kernel := self.kernel(step)] += 1
            labels.append(kernel if kernel == step.name else f"{kernel}#{seen[kernel]}")
        return labels


def _numbered(stem: str, first: int) -> Iterator[str]:
    return (f"{stem}{number}" for number in itertools.count(first))


def repair(program: Program) -> Program:
    """Changes any list of steps, in place, into a valid program from which a compile drops and adds no step."""
    _keep_what_exists(program)
    _pair_waits(program)
    _produce_overwritten_inputs(program)
    used = {name for step in program.steps for name in step.uses}
    program.inputs = [name for name in program.inputs if name in used]
    program.freeable &= set(program.inputs)
    _keep_collectives_in_the_backward(program)
    for step in program.steps:
        if step.kind == "sync_collective":
            program.copy_size(step.reads[0], step.result)
    for step in [step for step in program.steps if step.kind == "slice"]:
        sizes = [program.sizes[name] for name in step.reads + step.makes]
        if step.writes or len(step.reads) != 2 or not sizes[0] > sizes[1] == sizes[2]:
            step.kind = "compute"
    _return_dead_results(program)
    return program


def _keep_what_exists(program: Program) -> None:
    exists, kept = set(program.inputs), []
    for step in program.steps:
        step.writes = [name for name in dict.fromkeys(step.writes) if name in exists]
        step.reads = [name for name in dict.fromkeys(step.reads) if name in exists and name not in step.writes]
        if step.kind == "wait" and not step.writes:
            continue
        if step.kind == "sync_collective" or (step.kind == "collective" and not step.writes):
            step.reads, step.writes, step.makes = step.uses[:1], [], step.makes[:1]
            step.reads = step.reads or [program.new_input()]
        elif step.kind in ("collective", "wait"):
            step.reads, step.writes, step.makes = [], step.writes[:1], []
        elif step.kind == "gemm" and (step.effect or step.writes or len(step.makes) > 1 or len(step.reads) > 2):
            step.kind = "compute"
        if step.effect == "conditional":
            step.reads, step.writes, step.makes = step.uses, [], step.makes[:1]
        if not step.makes and not step.writes:
            step.makes = [program.new_tensor(1)]
        exists.update(step.makes, program.inputs[-1:])
        kept.append(step)
    program.steps = kept


def _pair_waits(program: Program) -> None:
    """Each collective gets one wait: before its result is used or its source is overwritten, or else at the end."""
    in_flight: dict[str, Step] = {}
    ordered = []

    def await_(name: str) -> None:
        del in_flight[name]
        program.steps.append(program.new_step("wait", writes=[name]))
        ordered.append(program.steps[-1])

    for step in list(program.steps):
        if step.kind == "wait":
            if in_flight.pop(step.result, None):
                ordered.append(step)
            continue
        for name, collective in list(in_flight.items()):
            if name in step.uses or set(collective.reads) & set(step.writes):
                await_(name)
        ordered.append(step)
        if step.kind == "collective":
            in_flight[step.result] = step
    for name in list(in_flight):
        await_(name)
    program.steps = ordered


def _produce_overwritten_inputs(program: Program) -> None:
    """Inductor would copy an input that a collective or a backward graph overwrites, in a C++ kernel."""
    written = {name for s in program.steps for name in s.writes if s.kind != "compute" or program.is_backward}
    for name in [name for name in program.inputs if name in written]:
        program.inputs.remove(name)
        program.steps.insert(0, program.new_step(makes=[name]))


def _keep_collectives_in_the_backward(program: Program) -> None:
    """A collective on a saved tensor would move to the forward graph, so it is made to read a gradient instead."""
    gradients: dict[str, str] = {}
    for step in list(program.steps):
        if step.kind in COLLECTIVES and step.reads and (saved := step.reads[0]) in program.freeable:
            if saved not in gradients:
                gradients[saved] = program.new_input()
                program.copy_size(saved, gradients[saved])
                program.steps.append(program.new_step(reads=[saved], makes=[program.new_tensor(1)]))
            step.reads = [gradients[saved]]


def _return_dead_results(program: Program) -> None:
    unread: set[str] = set()
    for step in program.steps:
        unread -= set(step.reads)
        unread.update(step.makes, step.writes)
    program.returned = (program.returned | unread) & {name for step in program.steps for name in step.makes}
