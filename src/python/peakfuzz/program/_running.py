"""Internal: runs generated code on tensors that hold a history instead of numbers. Only repro.py uses these."""

import re
import weakref
from typing import Any
from unittest import mock

import torch

from peakfuzz._suite import Json

MEMORY = {"held": 0, "peak": 0}


def release(size: int) -> None:
    MEMORY["held"] -= size


def new_storage(tensor: Json, history: Any, counted: bool = True) -> Any:
    """A function object stands for the storage, since it can have attributes and weak references."""
    size = tensor["elements"] * getattr(torch, tensor.get("dtype", "float32")).itemsize * counted
    MEMORY["held"] += size
    MEMORY["peak"] = max(MEMORY.values())
    storage: Any = lambda: None  # noqa: E731
    storage.history, storage.size = history, lambda *_: tensor["elements"]
    storage.kind = [tensor.get(key) for key in ("elements", "symbol", "dtype", "device")]
    weakref.finalize(storage, release, size)
    return storage


def run_operation(program: Json, number: int, *arguments: Any, out: Any = None) -> Any:
    operation = program["operations"][number]
    if operation["kind"] == "view":
        return arguments[0]
    history = hash((number, *(argument.history for argument in arguments)))
    if operation["kind"] == "wait" and hasattr(arguments[0], "source"):
        history = hash((history, arguments[0].source["history"]))
    for written in arguments[: len(operation.get("writes", []))]:
        written.history = history
    if out is not None:
        out.history = history
        return out
    results = [new_storage(tensor, hash((history, i))) for i, tensor in enumerate(operation.get("results", []))]
    if operation["kind"] == "all_gather":
        results[0].source = vars(arguments[0])  # Shows later writes, without keeping the storage alive.
    return results[0] if len(results) == 1 and operation["kind"] != "cond" else results


def run_source(program: Json) -> list[Any]:
    """The histories of the outputs, and of the inputs that the caller keeps."""
    values = {tensor["name"]: new_storage(tensor, tensor["name"], False) for tensor in program["inputs"]}
    for number, operation in enumerate(program["operations"]):
        tensors = operation.get("results", [])
        arguments = [values[name] for name in operation.get("writes", []) + operation.get("reads", [])]
        out = new_storage(tensors[0], None) if operation["kind"] in ("compute", "copy", "empty") else None
        results = out if operation["kind"] == "empty" else run_operation(program, number, *arguments, out=out)
        for tensor, result in zip(tensors, results if isinstance(results, list) else [results], strict=False):
            values[tensor["name"]] = result
    kept = [tensor["name"] for tensor in program["inputs"] if not tensor.get("freeable")]
    return [values[name].history for name in program["outputs"] + kept]


def run_compiled(program: Json, seen: Json) -> tuple[list[Any], int]:
    """What `run_source` gives, and the peak."""
    buffers = seen["names"].buffers
    tensors = [*program["inputs"], *(t for operation in program["operations"] for t in operation.get("results", []))]
    tensor_in = {buffers[tensor["name"]]: tensor for tensor in tensors}
    read = {name for operation in program["operations"] for name in operation.get("reads", [])}

    def allocate(name: str, old: Any = None) -> Any:
        storage = new_storage(tensor_in[name], None, old is None)
        if old is None:
            return storage
        assert old.kind == storage.kind, f"{name} takes storage of another size or type"
        old.history = None
        return old

    start = re.search(r"(?m)^(def partition_|class Runner|def call)", seen["code"])
    code = re.split(r"\ndef (?:get_args|benchmark_compiled_module)", seen["code"][start.start() if start else 0 :])[0]
    code = re.sub(r"(?m)^(\w+ = None  #|from |import |del async|async_compile).*$", "", code)
    code = re.sub(r"(\w+) = empty_strided\w*\(.*", r"\1 = allocate('\1')", code)
    code = re.sub(
        r"(\w+) = (?:reinterpret_tensor\()?(\w+).*(; del \w+|;) +# reuse", r"\1 = allocate('\1', old=\2)\3", code
    )
    scope: Json = {name: lambda *_: None for name in re.findall(r"\b(assert_\w+|keep_for_reuse)\(", code)}
    scope |= {"allocate": allocate, "run": lambda *a, **k: run_operation(program, *a, **k), "torch": mock.MagicMock()}
    scope["torch"].cuda._DeviceGuard().__exit__.return_value = False
    before = MEMORY["peak"] = MEMORY["held"]
    values = {
        buffers[t["name"]]: new_storage(t, t["name"], t.get("freeable", False) and t["name"] in read)
        for t in program["inputs"]
    }
    kept = [values[buffers[tensor["name"]]] for tensor in program["inputs"] if not tensor.get("freeable")]
    scope |= {name: values[name] for name in seen["graph"].constants}
    exec(code, scope)
    arguments = [values.pop(name, 2) for name in seen["graph"].graph_inputs]
    return [storage.history for storage in (*scope["call"](arguments), *kept)], MEMORY["peak"] - before
