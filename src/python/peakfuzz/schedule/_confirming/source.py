"""Internal: writes a program as Python. No text of the user's is among its names, so none needs escaping."""

import textwrap

from peakfuzz._quoting import Code
from peakfuzz.schedule._confirming import operations
from peakfuzz.schedule._confirming.program import UNIT_BYTES, Program, Step

_FLOATS = UNIT_BYTES // 4


def source_of(program: Program, asks_times: bool) -> Code:
    """Defines `make_program(rank)`, which returns the program, a function that runs it, and whether it is a backward.

    `asks_times` says that a pass reads running times whatever the settings are.
    """
    writer = _Writer(program)
    body = [*writer.preamble(asks_times), "", *(writer.backward() if program.is_backward else writer.inference())]
    return Code(f"def make_program(rank):\n{_block(body)}", operations.__name__)


def _block(lines: list[str], depth: int = 1) -> str:
    return textwrap.indent("\n".join(lines), "    " * depth)


def _listed(names: list[str]) -> str:
    return "[" + ", ".join(names) + "]"


class _Writer:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._floats = {name: str(size * _FLOATS) for name, size in program.sizes.items()}
        for name, size in program.other_sizes.items():
            self._floats[name] = f"[{self._floats[name]}, {size * _FLOATS}][rank]"
        self._inputs = list(program.inputs)
        self._results = [name for step in program.steps for name in step.makes if name in program.returned]
        named = sorted({step.group for step in program.steps if step.kind != "compute" and step.group})
        self._groups = {"": "WORLD"} | {group: f"GROUP{number}" for number, group in enumerate(named, 1)}
        self._body = [self._statement(step) for step in program.steps]

    def preamble(self, asks_times: bool) -> list[str]:
        groups = list(self._groups.values())
        lines = [f"c10d, {_listed(groups)} = torch.ops._c10d_functional, process_groups(rank, {len(groups)})"]
        steps = list(zip(self._program.labels(), self._program.steps, strict=True))
        times = {label: step.runtime for label, step in steps if step.runtime}
        others = times | {label: step.other_runtime for label, step in steps if step.other_runtime is not None}
        asks_times |= any("use_runtime" in name and value for name, value in self._program.settings.items())
        if asks_times or others:
            lines.append(f"set_running_times({times if others == times else f'{[times, others]}[rank]'})")
        for step in self._program.steps:
            if step.kind == "compute":
                lines.append(self._operation(step.name, step.makes, bool(step.writes), step.effect))
        if self._program.is_backward:
            saved = [name for name in self._inputs if name in self._program.freeable]
            lines += [self._operation(f"save_{name}", [name], False) for name in saved]
            gradients = ["0", *(self._floats[name] for name in self._inputs if name not in saved)]
            lines.append(f'finish = operation("finish", makes={_listed(gradients)})')
        return lines

    def inference(self) -> list[str]:
        return [
            f"def program({', '.join(self._inputs)}):",
            _block([*self._body, f"return {_listed(self._results)}"]),
            "",
            f"return program, lambda function: run_inference(function, {self._sizes(self._inputs)}), False",
        ]

    def backward(self) -> list[str]:
        """The steps become a backward pass. Each result is the gradient of a parameter that has no other use."""
        saved = [name for name in self._inputs if name in self._program.freeable]
        gradients = ["gradient", *(name for name in self._inputs if name not in saved)]
        arguments = ", ".join(f"parameter{number}" for number in range(len(self._results)))
        forward = [f"{name} = save_{name}([parameter0])" for name in saved]
        forward += [f"ctx.save_for_backward({', '.join(saved)})", f"return finish({_listed(saved)})"]
        backward = [f"{_listed(saved)} = ctx.saved_tensors", *self._body, f"return {', '.join(self._results)}"]
        return [
            "class Layer(torch.autograd.Function):",
            '    """Only a backward graph may free its inputs: the tensors that the forward graph saved for it."""\n',
            f"    @staticmethod\n    def forward(ctx, {arguments}):\n{_block(forward, 2)}\n",
            f"    @staticmethod\n    def backward(ctx, {', '.join(gradients)}):\n{_block(backward, 2)}\n",
            f"def program({arguments}):\n    return Layer.apply({arguments})\n",
            f"return program, lambda function: run_backward(function, {self._sizes(self._results)}), True",
        ]

    def _sizes(self, names: list[str]) -> str:
        return _listed([self._floats[name] for name in names])

    def _operation(self, name: str, makes: list[str], writes: bool, effect: str = "") -> str:
        options = [f"makes={self._sizes(makes)}"] if makes else []
        options += ["writes=True"] * writes + ["random=True"] * (effect == "random")
        definition = f'{name} = operation("{name}", {", ".join(options)})'
        if effect in ("send", "receive"):
            definition += f"\ntorch.fx.node.has_side_effect({name})  # A library's {effect}."
        return definition

    def _input(self, name: str, floats: str) -> str:
        if name not in self._inputs:
            self._inputs.append(name)
            self._floats[name] = floats
        return name

    def _statement(self, step: Step) -> str:
        result, group = step.result, self._groups.get(step.group, "WORLD")
        if step.kind == "compute":
            # An operation without a tensor argument is not functionalized, and one that reads no gradient may move
            # to the forward graph. So each gets one more argument.
            extra = ["gradient"] if self._program.is_backward else [] if step.uses else [self._input("seed", "1")]
            if step.effect == "conditional":
                return f"{result} = conditional({step.name}, {_listed(step.reads + extra)}, {group})"
            arguments = [_listed(step.reads + extra)] + ([_listed(step.writes)] if step.writes else [])
            return f"{', '.join(step.makes)} = " * bool(step.makes) + f"{step.name}({', '.join(arguments)})"
        if step.kind == "slice":
            return f"{result} = {step.reads[0]}[: {self._floats[result]}] * {step.reads[1]}"
        if step.kind == "gemm":
            weight = self._input(f"weight_{step.name}", self._floats[result])
            operands = [f"{name}[:1]" for name in step.reads[1:]]
            operands += [f"{[*step.reads, weight][0]}[:16].view(4, 4)", f"{weight}.view(4, -1)"]
            return f"{result} = torch.{self._program.kernel(step)}({', '.join(operands)}).view(-1)"
        source = step.uses[0]
        halves = [f"[{self._floats[name]} // 2] * 2" for name in (result, source)]
        calls = {
            "wait_tensor": f"c10d.wait_tensor({source})",
            "all_reduce_": f'c10d.all_reduce({source}, "sum", {group})  # Inductor makes it work in place.',
            "all_gather_into_tensor": f"c10d.all_gather_into_tensor({source}, 2, {group})",
            "reduce_scatter_tensor": f'c10d.reduce_scatter_tensor({source}, "sum", 2, {group})',
            "all_to_all_single": f"c10d.all_to_all_single({source}, {halves[0]}, {halves[1]}, {group})",
            "shard_dim_alltoall": f"shard_dim_alltoall({source}, 0, 0, {group})",
        }
        return f"{result} = {calls[self._program.kernel(step)]}"
