"""Internal: the program that comes closest to a graph."""

import enum
import math
import re

from peakfuzz._suite import Json
from peakfuzz.schedule._confirming.program import COLLECTIVES, UNIT_BYTES, Program, Step, repair
from peakfuzz.schedule._sizes import stated_sizes

_MOST_UNITS = 1 << 14  # 1 MiB a tensor.
_THRESHOLD = "size_threshold_for_succ_based_strategy"


class StrayWait(enum.Enum):
    """What becomes of a wait that has no collective, or that makes a buffer."""

    EARLY = "its collective comes as early as it can, and makes that buffer"
    LATE = "its collective comes just before it, and makes that buffer"
    WITH_USER = "an operation on its result makes that buffer"


def program_of(graph: Json, stray_wait: StrayWait = StrayWait.EARLY) -> Program:
    return _Reader(graph, stray_wait).read()


class _Reader:
    def __init__(self, graph: Json, stray_wait: StrayWait) -> None:
        self._graph = graph
        self._stray_wait = stray_wait
        self._program = Program([], {}, [], set(), set(), dict(graph.get("settings") or {}))
        self._tensor: dict[str, str] = {}  # The storage behind each of the graph's names.
        self._members: dict[str, list[str]] = {}
        self._producer: dict[str, Step] = {}
        self._in_flight: set[str] = set()
        self._bytes = {spec["name"]: spec.get("size", 0) for spec in graph.get("inputs", [])}
        self._bytes |= {name: max(sizes) for name, sizes in stated_sizes(graph).items()}
        specs = [*graph.get("inputs", []), *(out for node in graph["nodes"] for out in node.get("outputs", []))]
        self._other_bytes = {spec["name"]: spec["other_sizes"][0] for spec in specs if spec.get("other_sizes")}
        every_size = [*self._bytes.values(), *self._other_bytes.values()]
        # Sizes in whole units stay as they are, so that the graph of a program gives that program back.
        whole = all(size % UNIT_BYTES == 0 for size in every_size)
        self._unit = max(UNIT_BYTES if whole else 1, max(every_size, default=0) / _MOST_UNITS)

    def read(self) -> Program:
        program = self._program
        if program.settings.get(_THRESHOLD):
            program.settings[_THRESHOLD] = round(program.settings[_THRESHOLD] / self._unit * UNIT_BYTES)
        for spec in self._graph.get("inputs", []):
            program.inputs.append(self._declare(spec["name"], "in"))
            if spec.get("freeable", True):
                program.freeable.add(program.inputs[-1])
        for node in self._graph["nodes"]:
            self._add(node)
        for name in self._graph.get("outputs", []):
            program.returned.update(self._tensors(name))
        return repair(program)

    def _declare(self, name: str, stem: str = "buf") -> str:
        """Default names are kept, so that the program reads like the report. No other text of a case becomes code."""
        size = max(1, math.ceil(self._bytes[name] / self._unit))
        if re.fullmatch(r"(in|buf)[0-9]{1,6}", name) and name not in self._program.sizes:
            self._program.sizes[name] = size
            self._tensor[name] = name
        else:
            self._tensor[name] = self._program.new_tensor(size, stem)
        if name in self._other_bytes:
            self._program.other_sizes[self._tensor[name]] = max(1, math.ceil(self._other_bytes[name] / self._unit))
        return self._tensor[name]

    def _tensors(self, name: str) -> list[str]:
        return [self._tensor[name]] if name in self._tensor else self._members.get(name, [])

    def _add(self, node: Json) -> None:
        program, outputs = self._program, node.get("outputs", [])
        step = program.new_step(node.get("kind", "compute"))
        step.origin, step.runtime, step.group = node["name"], node.get("runtime_ns", 0), str(node.get("group", ""))
        step.effect = node.get("effect", "")
        step.other_runtime = next(iter(node.get("other_runtimes_ns", [])), None)
        if re.fullmatch(r"op[0-9]{1,6}", step.origin) and all(other.name != step.origin for other in program.steps):
            step.name = step.origin
        unpacked = {out["member_of"] for out in outputs if "member_of" in out}
        weak = node.get("weak_reads", [])
        operands = [name for name in node.get("reads", []) if name not in unpacked and name not in weak]
        step.reads = [tensor for name in operands for tensor in self._tensors(name)]
        # Beside a mutation, an empty output is only the name that Inductor gives the operation.
        mutates = any("mutates" in out for out in outputs)
        for out in outputs:
            self._add_output(step, out, mutates)
        if outputs and all("member_of" in out for out in outputs) and step.kind == "compute":
            return
        if step.kind == "wait":
            self._add_wait(step)
        else:
            if step.kind in COLLECTIVES and not step.uses:
                step.reads = [program.new_input()]
            program.steps.append(step)
        if step.kind == "collective":
            self._in_flight.update((step.writes or step.makes)[:1])
            if node.get("collective") == "reduce_scatter" and step.reads and step.makes:
                program.sizes[step.reads[0]] = 2 * program.sizes[step.result]
        for name in (*weak, *node.get("after", [])):
            if name in self._producer:
                self._guard(self._producer[name], step)
        for name, size in node.get("read_sizes", {}).items():
            for tensor in self._tensors(name)[:1]:
                self._add_slice(tensor, size)

    def _add_slice(self, tensor: str, size: int) -> None:
        """A custom operation reads all of a tensor, so a kernel that reads a part follows it."""
        program = self._program
        program.sizes[tensor] = max(2, program.sizes[tensor])
        # The factor is a gradient in a backward graph, which keeps the product from moving to the forward graph.
        factor, units = program.new_input(), min(max(1, math.ceil(size / self._unit)), program.sizes[tensor] - 1)
        program.sizes[factor] = units
        program.steps.append(program.new_step("slice", reads=[tensor, factor], makes=[program.new_tensor(units)]))

    def _add_output(self, step: Step, out: Json, beside_a_mutation: bool) -> None:
        name = out["name"]
        self._producer[name] = maker = self._producer[out["member_of"]] if "member_of" in out else step
        if "mutates" in out:
            for tensor in self._tensors(out["mutates"])[:1]:
                self._tensor[name] = tensor
                step.writes.append(tensor)
        elif out.get("tuple"):
            self._members[name] = []
        elif self._bytes[name] or not beside_a_mutation:
            maker.makes.append(self._declare(name))
            if "member_of" in out:
                self._members[out["member_of"]].append(self._tensor[name])
                if maker.kind == "collective":
                    self._in_flight.update(maker.makes[:1])

    def _add_wait(self, wait: Step) -> None:
        """A real wait writes the result of a collective in place, and makes nothing."""
        program, used, made = self._program, wait.writes + wait.reads, wait.makes
        with_user = self._stray_wait is StrayWait.WITH_USER and bool(made)
        program.steps.append(wait)
        awaited = next((name for name in used if name in self._in_flight), None)
        if awaited is None:
            awaited = made[0] if made and not with_user else program.new_tensor(1)
            sources = [at for at, step in enumerate(program.steps[:-1]) if set(step.makes + step.writes) & set(used)]
            source = used[:1] or [program.new_input()]
            at = -1 if self._stray_wait is StrayWait.LATE else max(sources, default=-1) + 1
            program.steps.insert(at, program.new_step("collective", reads=source, makes=[awaited]))
        self._in_flight.discard(awaited)
        wait.reads, wait.writes, wait.makes = [], [awaited], []
        if with_user:
            program.steps.append(program.new_step(reads=[awaited, *used], makes=made))
        else:
            self._tensor |= {name: awaited for name, tensor in self._tensor.items() if tensor in made}

    def _guard(self, earlier: Step, later: Step) -> None:
        """A program gets an `after` edge by a write after a read, or from the chain of collectives."""
        program = self._program
        if later.kind == "wait" or earlier is later or earlier not in program.steps:
            return
        gathered = {name for step in program.steps if step.kind in COLLECTIVES for name in step.makes + step.writes}
        if later.kind in COLLECTIVES and (earlier.effect or gathered & set(earlier.makes + earlier.writes)):
            return
        if later.effect and (earlier.effect or earlier.kind in COLLECTIVES):
            return  # Their effects imply the edge.
        # An edge names a result by its latest write, so it may stand for a read by the step that made it.
        read = earlier.uses + [name for s in program.steps if set(s.makes) & set(earlier.writes) for name in s.uses]
        if set(read) & set(later.writes):
            return
        if later.kind in COLLECTIVES:
            # A collective writes nothing of our choosing, but it follows an operation that writes its source.
            at, later = program.steps.index(later), program.new_step(writes=later.uses[:1])
            program.steps.insert(at, later)
            if earlier.kind == "compute" and later.result in program.inputs:
                earlier.reads.append(later.result)
                return
        if earlier.kind == "compute" or not read:
            read = [program.new_input()]
            earlier.reads += read
        later.writes.append(read[-1])
