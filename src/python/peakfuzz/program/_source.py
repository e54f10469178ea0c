"""Internal: writes a program as the ordinary PyTorch function that a user might have written."""

import textwrap

import torch
from torch._inductor import ir

from peakfuzz._quoting import Code
from peakfuzz._suite import Json
from peakfuzz.program import _measuring

# Sizes grow by this, so that the few bytes of a helper tensor never decide anything.
_SCALE = 1024
_HAS_OUT_VARIANTS = hasattr(torch.Tag, "out") and hasattr(ir, "ExternKernelMultiOut")


class Inexpressible(Exception):
    """The message says what stands in the way."""


class ProgramSource:
    """`code` defines `make_program()`. `deviations` lists where it departs from the case."""

    def __init__(self, program: Json, seeded: bool) -> None:
        """With `seeded`, an operation that has no arguments takes an input, so that it is traced like any other."""
        self._seeded = seeded
        self.deviations: list[str] = []
        self._variables: dict[str, str] = {}  # A case's names never become code.
        self._tensors: dict[str, Json] = {}
        self._bases: dict[str, str] = {}
        self._complex: set[str] = set()
        self._unwritten: set[str] = set()
        self._arguments = {"seed": "torch.ones(1)"}
        self._definitions: list[str] = []
        self._body: list[str] = []
        for number, tensor in enumerate(program.get("inputs", [])):
            shape, dtype = self._type(tensor)
            self._arguments[self._define(tensor)] = f"torch.full({shape}, {number + 1}, dtype={dtype})"
            for key, word in (("freeable", "a freeable input"), ("constant", "a constant")):
                self._deviate(tensor.get(key, False), f"{word} became a plain input")
        # Inductor does an all-reduce in place only in a tensor of its own.
        reduced = {operation["writes"][0] for operation in program["operations"] if operation["kind"] == "all_reduce"}
        for number, tensor in enumerate(program.get("inputs", []), len(program["operations"])):
            if tensor["name"] in reduced:
                copy = self._call(number, {"kind": "fallback", "reads": [tensor["name"]], "results": [tensor]})
                self._body.append(f"{self._variables[tensor['name']]} = {copy}")
        for number, operation in enumerate(program["operations"]):
            self._add(number, operation)
        outputs = program.get("outputs", [])
        self.undefined_outputs = [i for i, name in enumerate(outputs) if self._bases[name] in self._unwritten]
        self._body.append(f"return [{', '.join(self._variables[name] for name in outputs)}]")
        group = 'torch.distributed.init_process_group("fake", rank=0, world_size=2, store=FakeStore())'
        self.communicates = any(operation["kind"] == "wait" for operation in program["operations"])
        if self.communicates:
            self._definitions.append(group)
        lines = [*self._definitions, f"def program({', '.join(self._arguments)}):", *(f"    {x}" for x in self._body)]
        lines += ["return program, lambda: [", *(f"    {value}," for value in self._arguments.values()), "]"]
        self.code = Code("def make_program():\n" + textwrap.indent("\n".join(lines), "    "), _measuring.__name__)

    def _deviate(self, taken: bool, what: str) -> None:
        if taken and what not in self.deviations:
            self.deviations.append(what)

    def _type(self, tensor: Json) -> tuple[list[int], str]:
        self._deviate("symbol" in tensor, "a dynamic size became static")
        self._deviate(tensor.get("device") == "cuda", "the GPU's tensors moved to the CPU")
        if tensor["elements"] * _SCALE > 1 << 28:
            raise Inexpressible("a tensor is too large to allocate")
        return [tensor["elements"] * _SCALE], f"torch.{tensor.get('dtype', 'float32')}"

    def _define(self, tensor: Json) -> str:
        name = tensor["name"]
        self._tensors[name], self._bases[name] = tensor, name
        return self._variables.setdefault(name, f"t{len(self._variables)}")

    def _add(self, number: int, operation: Json) -> None:
        kind, writes, reads = operation["kind"], operation.get("writes", []), operation.get("reads", [])
        results = operation.get("results", [])
        first = self._variables[(writes + reads)[0]] if writes or reads else ""
        targets = ", ".join(self._define(tensor) for tensor in results)
        comms = "torch.ops._c10d_functional"
        if kind == "view":
            line = f"{targets} = {self._view(reads[0], results[0]['name'])}"
        elif kind == "empty":
            line = "{} = torch.empty({}, dtype={})".format(targets, *self._type(results[0]))
            self._unwritten.add(results[0]["name"])
        elif kind == "all_gather":
            line = f'{targets} = {comms}.all_gather_into_tensor({first}, 2, "0")'
            if self._bases[reads[0]] in self._unwritten:
                self._unwritten.add(results[0]["name"])
        elif kind == "all_reduce":
            line = f'{first} = {comms}.all_reduce({first}, "sum", "0")'
            has_views = list(self._bases.values()).count(self._bases[writes[0]]) > 1
            self._deviate(has_views, "an all-reduce gives a new tensor, which views of the old one do not see")
        elif kind == "wait":
            line = f"{first} = {comms}.wait_tensor({first})"
        else:
            self._deviate(kind in ("index_put", "copy", "cond"), f"{kind} became a custom operation")
            line = f"{targets} = " * bool(results) + self._call(number, operation)
            self._unwritten -= set(writes)
        self._body.append(line)

    def _view(self, base: str, view: str) -> str:
        self._bases[view] = self._bases[base]
        if base in self._complex:
            return f"torch.view_as_real({self._variables[base]})"
        if self._tensors[base].get("dtype") == "int32":
            raise Inexpressible("no operation that Inductor leaves to PyTorch returns a view of whole numbers")
        self._complex.add(view)
        return f"torch.view_as_complex({self._variables[base]}.view(-1, 2))"

    def _call(self, number: int, operation: Json) -> str:
        names = operation.get("writes", []) + operation.get("reads", [])
        arguments = [self._variables[name] for name in names] or ["seed"] * self._seeded
        types = [self._type(tensor) for tensor in operation.get("results", [])]
        call, extra = f"op{number}({', '.join(arguments)})", ""
        if unwritten := [i for i, name in enumerate(names) if self._bases[name] in self._unwritten]:
            extra += f", unwritten={unwritten}"
        if operation["kind"] in ("compute", "copy") and _HAS_OUT_VARIANTS:
            extra += ", out=True"
        elif operation["kind"] in ("compute", "copy"):
            (((elements,), dtype),) = types
            self._arguments[f"weight{number}"] = f"torch.eye(2, {elements // 2}, dtype={dtype})"
            types, call = [([2, 2], dtype)], f"({call} @ weight{number}).view(-1)"
            self._deviate(True, "an allocating kernel became a small operation and a matrix product")
        writes = len(operation.get("writes", []))
        results = ", ".join(f"({shape}, {dtype})" for shape, dtype in types)
        self._definitions.append(
            f"op{number} = operation({number}, {writes}, {len(arguments) - writes}, [{results}]{extra})"
        )
        return call
