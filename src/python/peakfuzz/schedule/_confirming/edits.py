"""Internal: programs near a given one. Each function returns a repaired copy."""

import copy
import dataclasses
import random
from collections.abc import Callable, Container, Iterator

from peakfuzz.schedule._confirming.program import Program, Step, repair


def as_inference(program: Program) -> Program:
    changed = copy.deepcopy(program)
    changed.freeable.clear()
    return repair(changed)


def without_results(program: Program) -> Program:
    """Each result that would be returned is added into an input instead, and so dies a step after its last use."""
    changed = copy.deepcopy(program)
    for name in [] if changed.is_backward else sorted(changed.returned):
        last = max(at for at, step in enumerate(changed.steps) if name in step.makes + step.uses)
        changed.steps.insert(last + 1, changed.new_step(reads=[name], writes=[changed.new_input()]))
        changed.returned.remove(name)
    return repair(changed)


def with_gemms(program: Program) -> Program:
    """Some releases give a custom operation a second node for its result, which a gemm does without."""
    changed = copy.deepcopy(program)
    for step in changed.steps:
        if step.kind == "compute":
            step.kind = "gemm"  # `repair` undoes this for a step that cannot be one.
    return repair(changed)


def with_visible_values(program: Program, earlier_node: str, later_node: str) -> Program:
    """Has custom operations do the guarded read and write, since a fake collective changes no value."""
    changed = copy.deepcopy(program)
    by_origin = {step.origin: step for step in changed.steps}
    earlier, later = by_origin.get(earlier_node), by_origin.get(later_node)
    if earlier and later and later.writes:
        guarded = later.writes[-1:]
        if earlier.kind != "compute" or earlier.writes:
            reader = changed.new_step(reads=[*guarded, earlier.result], makes=[changed.new_tensor(1)])
            changed.steps.insert(changed.steps.index(earlier) + 1, reader)
        if later.kind != "compute":
            changed.steps.insert(changed.steps.index(later), changed.new_step(writes=guarded))
    for step in changed.steps:
        if step.kind == "collective" and step.makes:
            changed.sizes[step.result] = 2 * changed.sizes[step.reads[0]]
    return repair(changed)


def pinned(program: Program) -> Program:
    """Inductor sinks an operation to the first use of its result. A collective on that result holds it in place."""
    changed = copy.deepcopy(program)
    read = {name for step in changed.steps for name in step.uses}
    for step in [step for step in changed.steps if step.kind == "compute" and step.makes and step.result not in read]:
        result = changed.new_tensor(2 * changed.sizes[step.result])
        holder = changed.new_step("collective", reads=[step.result], makes=[result])
        changed.steps.insert(changed.steps.index(step) + 1, holder)
    return repair(changed)


def smaller(program: Program, needed_settings: Container[str]) -> Iterator[Program]:
    needless = [name for name in program.settings if name not in needed_settings]
    for dropped in [needless] * (len(needless) > 1) + [[name] for name in needless]:
        kept = {name: value for name, value in program.settings.items() if name not in dropped}
        yield dataclasses.replace(program, settings=kept)
    for at in reversed(range(len(program.steps))):
        changed = copy.deepcopy(program)
        del changed.steps[at]
        if 0 < len(repair(changed).steps) < len(program.steps):
            yield changed


def mutated(program: Program, rng: random.Random) -> Program:
    changed = copy.deepcopy(program)
    for _ in range(rng.randint(1, 4)):
        if changed.steps:
            rng.choice(_EDITS)(changed, rng.choice(changed.steps), rng)
    repair(changed)
    return changed if program.returned else without_results(changed)


def _some_size(program: Program, rng: random.Random) -> int:
    return min(
        1 << 14, max(1, rng.choice(list(program.sizes.values())) * rng.choice([1, 1, 2, 4]) + rng.randint(-2, 2))
    )


def _some_tensor(program: Program, before: Step, rng: random.Random) -> list[str]:
    names = program.inputs + [name for step in program.steps[: program.steps.index(before)] for name in step.makes]
    return rng.sample(names, min(1, len(names)))


def _resize(program: Program, step: Step, rng: random.Random) -> None:
    for name in rng.sample(step.makes + step.uses, min(1, len(step.makes + step.uses))):
        sizes = program.other_sizes if name in program.other_sizes and rng.random() < 0.5 else program.sizes
        sizes[name] = _some_size(program, rng)


def _scale(program: Program, _step: Step, _rng: random.Random) -> None:
    """The tensors that `repair` adds have size 1, so larger sizes for the others make them matter less."""
    if max(program.sizes.values()) < 1 << 8:
        program.sizes = {name: 4 * size for name, size in program.sizes.items()}
        program.other_sizes = {name: 4 * size for name, size in program.other_sizes.items()}


def _move(program: Program, step: Step, rng: random.Random) -> None:
    at = program.steps.index(step)
    program.steps.insert(max(0, at + rng.randint(-3, 3)), program.steps.pop(at))


def _add_step(program: Program, step: Step, rng: random.Random) -> None:
    kind, makes = rng.choice(["compute", "compute", "collective"]), [program.new_tensor(_some_size(program, rng))]
    added = program.new_step(kind, reads=_some_tensor(program, step, rng)[: rng.randint(0, 2)], makes=makes)
    program.steps.insert(program.steps.index(step), added)
    if kind == "collective" and rng.random() < 0.5:
        program.steps.insert(program.steps.index(step), program.new_step("wait", writes=list(makes)))


def _consume(program: Program, step: Step, rng: random.Random) -> None:
    """Adds a reader to a result, so that the result can die early instead of being returned."""
    program.returned -= set(step.makes)
    reader = program.new_step(reads=list(step.makes), makes=[program.new_tensor(1)])
    program.steps.insert(rng.choice([program.steps.index(step) + 1, len(program.steps)]), reader)


def _feed(program: Program, step: Step, rng: random.Random) -> None:
    """Adds a temporary before the step. That is a program's closest match for a buffer that dies in its own step."""
    for size in (2 * _some_size(program, rng), 1)[rng.randint(0, 1) :]:
        feeder = program.new_step(reads=step.reads[:1], makes=[program.new_tensor(size)])
        program.steps.insert(program.steps.index(step), feeder)
        step.reads = feeder.makes + step.reads[1:]


def _rewire(program: Program, step: Step, rng: random.Random) -> None:
    step.reads = _some_tensor(program, step, rng) + step.reads[rng.randint(0, 1) :]


def _drop(program: Program, step: Step, _rng: random.Random) -> None:
    program.steps.remove(step)


def _toggle_gemm(_program: Program, step: Step, _rng: random.Random) -> None:
    step.kind = {"compute": "gemm", "gemm": "compute"}.get(step.kind, step.kind)


def _toggle_return(program: Program, step: Step, _rng: random.Random) -> None:
    program.returned ^= set(step.makes)


_EDITS: list[Callable[[Program, Step, random.Random], None]] = [
    *(_resize, _resize, _resize, _scale, _move, _move),
    *(_add_step, _consume, _feed, _rewire, _drop, _toggle_return, _toggle_gemm),
]
