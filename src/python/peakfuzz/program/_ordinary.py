"""Internal: writes a program as the ordinary PyTorch function that a user might have written."""

from __future__ import annotations

from peakfuzz._suite import Json

# Sizes grow by this, so that the few bytes of a helper tensor never decide anything.
SCALE = 1024

OPERATIONS = '''\
import torch
from torch._inductor import config

LIBRARY = torch.library.Library("confirm", "DEF")


def digest(number, tensors):
    """A small whole number that depends on each tensor's first element."""
    firsts = [int(torch.real(tensor.flatten()[0].to(torch.complex64))) for tensor in tensors]
    return (number + 1 + sum((2 * i + 3) * first for i, first in enumerate(firsts))) % 251


def operation(number, writes, reads, results, unwritten=(), out=False):
    """A custom operation that fills what it writes and what it returns with a digest of its arguments."""
    name = f"op{number}"
    arguments = [f"Tensor({chr(97 + i % 26) * (1 + i // 26)}!) w{i}" for i in range(writes)]
    arguments += [f"Tensor r{i}" for i in range(reads)]

    def fake(*_):
        made = [torch.empty(shape, dtype=dtype) for shape, dtype in results]
        return None if not made else made[0] if len(made) == 1 else tuple(made)

    def real(*tensors, **given):
        value = digest(number, [tensor for i, tensor in enumerate(tensors) if i not in unwritten])
        made = given.get("out") if given else fake()
        for tensor in (*tensors[:writes], *(made if isinstance(made, tuple) else [made] * len(results))):
            tensor.fill_(value)
        return made

    LIBRARY.define(f"{name}({', '.join(arguments)}) -> ({', '.join(['Tensor'] * len(results))})")
    LIBRARY.impl(name, real, "CompositeExplicitAutograd")
    torch.library.register_fake(f"confirm::{name}", fake, lib=LIBRARY)
    if out:  # With this overload, the compiled code allocates the result.
        schema = ", ".join([*arguments, "*", "Tensor(z!) out"])
        LIBRARY.define(f"{name}.out({schema}) -> Tensor(z!)", tags=[torch.Tag.out])
        LIBRARY.impl(f"{name}.out", real, "CompositeExplicitAutograd")
    return getattr(torch.ops.confirm, name).default
'''


class Inexpressible(Exception):
    """The message says what stands in the way."""


class Ordinary:
    """`source` defines `program` and `arguments()`. `liberties` lists where it departs from the case."""

    def __init__(self, program: Json, has_out_variants: bool, seeded: bool) -> None:
        """With `seeded`, an operation that has no arguments takes an input, so that it is traced like any other."""
        self._seeded = seeded
        self.liberties: list[str] = []
        self._has_out_variants = has_out_variants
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
                self._take_liberty(tensor.get(key, False), f"{word} became a plain input")
        for number, operation in enumerate(program["operations"]):
            self._add(number, operation)
        outputs = program.get("outputs", [])
        self.undefined_outputs = [i for i, name in enumerate(outputs) if self._bases[name] in self._unwritten]
        self._body.append(f"return [{', '.join(self._variables[name] for name in outputs)}]")
        group = 'torch.distributed.init_process_group("fake", rank=0, world_size=2, store=FakeStore())'
        if any(operation["kind"] == "wait" for operation in program["operations"]):
            self._definitions += ["from torch.testing._internal.distributed.fake_pg import FakeStore", group]
        function = f"def program({', '.join(self._arguments)}):\n" + "".join(f"    {line}\n" for line in self._body)
        maker = (
            "def arguments():\n    return [\n"
            + "".join(f"        {v},\n" for v in self._arguments.values())
            + "    ]\n"
        )
        self.source = "\n\n".join([OPERATIONS, "".join(f"{line}\n" for line in self._definitions), function, maker])

    def _take_liberty(self, taken: bool, what: str) -> None:
        if taken and what not in self.liberties:
            self.liberties.append(what)

    def _type(self, tensor: Json) -> tuple[list[int], str]:
        self._take_liberty("symbol" in tensor, "a dynamic size became static")
        self._take_liberty(tensor.get("device") == "cuda", "the GPU's tensors moved to the CPU")
        if tensor["elements"] * SCALE > 1 << 28:
            raise Inexpressible("a tensor is too large to allocate")
        return [tensor["elements"] * SCALE], f"torch.{tensor.get('dtype', 'float32')}"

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
            self._take_liberty(True, "an all-reduce on the fake process group changes no number")
        elif kind == "wait":
            line = f"{first} = {comms}.wait_tensor({first})"
        else:
            self._take_liberty(kind in ("index_put", "copy", "cond"), f"{kind} became a custom operation")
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
        if operation["kind"] in ("compute", "copy") and self._has_out_variants:
            extra += ", out=True"
        elif operation["kind"] in ("compute", "copy"):
            (((elements,), dtype),) = types
            self._arguments[f"weight{number}"] = f"torch.eye(2, {elements // 2}, dtype={dtype})"
            types, call = [([2, 2], dtype)], f"({call} @ weight{number}).view(-1)"
            self._take_liberty(True, "an allocating kernel became a small operation and a matrix product")
        writes = len(operation.get("writes", []))
        results = ", ".join(f"({shape}, {dtype})" for shape, dtype in types)
        self._definitions.append(
            f"op{number} = operation({number}, {writes}, {len(arguments) - writes}, [{results}]{extra})"
        )
        return call
