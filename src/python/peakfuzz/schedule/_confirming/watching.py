"""Internal: records what a pass does in a real compile, without changing it. confirm.py quotes these."""

from __future__ import annotations

import collections
import contextlib
import signal
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any
from unittest import mock

import torch
from torch._inductor import comms, config, ir, memory, utils
from torch._inductor.virtualized import V

from peakfuzz.schedule._methods import default_sorts, rebind_sorts

SORTS = default_sorts()


def labels(nodes: Any) -> dict[Any, str]:
    """Names each scheduler node by the function that it calls, and counts the calls of PyTorch's own."""
    calls: collections.Counter[str] = collections.Counter()
    result = {}
    for node in sorted(nodes, key=lambda node: int(node.get_first_name().rpartition("op")[2])):
        path = getattr(node.node, "python_kernel_name", None) or "kernel"
        path = "cond" if type(node.node).__name__ in ("Conditional", "Switch") else path
        name = "getitem" if isinstance(node.node, ir.MultiOutput) else path.removesuffix(".default").split(".")[-1]
        calls[name] += 1
        result[node] = name if ".example." in path else f"{name}#{calls[name]}"
    return result


def describe_buffer(name: str, buffer: Any) -> dict[str, Any]:
    spec: dict[str, Any] = {"name": name}
    if name in V.graph.scheduler.mutation_real_name:
        return spec | {"mutates": V.graph.scheduler.mutation_real_name[name]}
    if isinstance(buffer, ir.MultiOutput):
        spec["member_of"] = buffer.inputs[0].get_name()
    if isinstance(buffer.get_output_spec(), ir.Layout):
        return spec | {"size": int(buffer.get_numel()) * buffer.get_dtype().itemsize}
    return spec | {"tuple": isinstance(buffer.get_output_spec(), ir.MultiOutputLayout)}


def describe(nodes: Any, label: dict[Any, str]) -> dict[str, Any]:
    """The graph that a pass is given. `after` has the dependencies that order a node, but keep nothing alive."""
    specs, inputs, freeable = [], {}, memory.get_freeable_input_buf(nodes, V.graph.graph_inputs)
    for node in nodes:
        kind = "wait" if utils.contains_wait(node) else "gemm" if comms.contains_gemm_like(node) else "compute"
        if utils.contains_collective(node):
            kind = "sync_collective" if label[node].startswith("shard_dim") else "collective"
        spec: dict[str, Any] = {"name": label[node], "kind": kind, "reads": [], "after": []}
        for dep in node.read_writes.reads:
            if dep.name in V.graph.graph_inputs:
                size = describe_buffer(dep.name, V.graph.graph_inputs_original[dep.name])
                inputs[dep.name] = size | {"freeable": dep.name in freeable}
            edges = spec["after" if getattr(dep, "is_fake", False) else "reads"]
            edges += [dep.name] * (dep.name not in edges)
        if "collective" in kind:
            spec["group"] = str(node.node.constant_args[-1])
        spec["runtime_ns"] = comms.estimate_op_runtime(node)
        specs.append(spec | {"outputs": [describe_buffer(out.get_name(), out.node) for out in node.get_outputs()]})
    outputs = [name for name in dict.fromkeys(V.graph.get_output_names()) if name in V.graph.scheduler.name_to_buf]
    return {"format": "peakfuzz.graph", "version": 1, "inputs": [*inputs.values()], "nodes": specs, "outputs": outputs}


def running_times(times: dict[str, float]) -> Any:
    """For `config.estimate_op_runtime`, since a compile for the CPU has no estimates of its own."""
    return lambda node: times.get(labels(V.graph.scheduler.nodes).get(node, ""), 0)


def just_call(_record: Any, call: Any) -> Any:
    return call()


@contextlib.contextmanager
def recording(module: Any, name: str, backward: bool, records: list[Any], probe: Any) -> Iterator[None]:
    """Adds to `records` each run of that pass on the graph under test. `probe(record, call)` makes the call."""
    real = getattr(module, name)

    def recorder(nodes: Any, *args: Any, **kwargs: Any) -> Any:
        if V.graph.is_backward != backward or hasattr(V.graph, "parent"):
            return real(nodes, *args, **kwargs)
        label = labels(nodes)
        record = SimpleNamespace(name=name, label=label, graph=describe(nodes, label), order=None, error=None)
        record.start = [label[node] for node in nodes]
        records.append(record)
        try:
            result = probe(record, lambda: real(nodes, *args, **kwargs))
        except Exception as error:
            record.error = error
            raise
        ungrouped = [leaf for node in result for leaf in ([node] if node in label else getattr(node, "snodes", [node]))]
        record.order = [label.get(node, "a stranger") for node in ungrouped]
        return result

    recorder.__name__ = name
    with mock.patch.object(module, name, recorder):
        yield


def compiled(use: Any, program: Any, options: dict[str, Any]) -> Any:
    """Returns `use(the compiled program)`. A backward graph is only compiled once it is used."""
    torch._dynamo.reset()
    with config.patch(options | {"fx_graph_cache": False, "fx_graph_remote_cache": False}):
        return use(torch.compile(program, fullgraph=True, dynamic=False))


def observe(passes: list[str], backward: bool, compile_it: Any, probe: Any = just_call) -> Any:
    """Compiles and runs the program. A fault may break the compile, so an error is only raised if no pass ran."""
    seen = SimpleNamespace(runs=[], results=None, error=None)
    with contextlib.ExitStack() as stack:
        stack.callback(SORTS.__setitem__, slice(None), list(SORTS))
        for name in dict.fromkeys(passes):
            stack.enter_context(recording(memory if hasattr(memory, name) else comms, name, backward, seen.runs, probe))
        rebind_sorts(SORTS)
        try:
            seen.results = compile_it()
        except Exception as error:
            seen.error = error
            if not seen.runs:
                raise
    if not seen.runs:
        raise RuntimeError(f"the compile never ran {passes[0]}")
    return seen


def within(seconds: float) -> Any:
    """A probe that interrupts a pass which takes longer."""

    def give_up(*_: Any) -> None:
        raise TimeoutError(f"it is still running after {seconds:g} s")

    def probe(_record: Any, call: Any) -> Any:
        signal.signal(signal.SIGALRM, give_up)
        signal.setitimer(signal.ITIMER_REAL, seconds)
        try:
            return call()
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)

    return probe


def first(sentences: Any) -> Any:
    return next(filter(None, sentences), None)
