"""Internal: records what a pass does in a real compile, without changing it. confirm.py quotes these."""

import collections
import contextlib
import functools
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any
from unittest import mock

import torch
from torch._inductor import comms, ir, memory, utils
from torch._inductor.virtualized import V

from peakfuzz._scripts import Shown
from peakfuzz._suite import Json
from peakfuzz.compile._ranks import on_two_ranks, or_any_failure, raced
from peakfuzz.confirm._compiling import compiled, measured_peak
from peakfuzz.schedule._methods import SORTS, rebind_sorts
from peakfuzz.schedule._real_nodes import node_details
from peakfuzz.schedule._runs import PassRun, Probe, labels_of, new_run, true_timeline

# Given a compile in which the fault shows, says what harm it does when the program runs, if any.
Consequence = Callable[[SimpleNamespace], str | None]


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
        spec |= node_details(node, spec)
        if "collective" in kind:
            spec["group"] = str(node.node.constant_args[-1])
        spec["runtime_ns"] = comms.estimate_op_runtime(node)
        specs.append(spec | {"outputs": [describe_buffer(out.get_name(), out.node) for out in node.get_outputs()]})
    outputs = [name for name in dict.fromkeys(V.graph.get_output_names()) if name in V.graph.scheduler.name_to_buf]
    return {"format": "peakfuzz.graph", "version": 1, "inputs": [*inputs.values()], "nodes": specs, "outputs": outputs}


@contextlib.contextmanager
def recording(module: Any, name: str, backward: bool, runs: list[PassRun], probe: Probe) -> Iterator[None]:
    """Adds to `runs` each run of that pass on the graph under test."""
    real = getattr(module, name)

    def recorder(nodes: Any, *args: Any, **kwargs: Any) -> Any:
        if V.graph.is_backward != backward or hasattr(V.graph, "parent"):
            return real(nodes, *args, **kwargs)
        label = labels(nodes)
        graph = describe(nodes, label)
        runs.append(run := new_run(name, graph, label, functools.partial(true_timeline, graph)))
        try:
            result = probe(run, lambda: real(nodes, *args, **kwargs))
        except Exception as error:
            run["error"] = error
            raise
        run["order"] = labels_of(result, label)
        return result

    recorder.__name__ = name
    with mock.patch.object(module, name, recorder):
        yield


def observe(passes: list[str], backward: bool, compile_it: Callable[[], Any], probe: Probe) -> SimpleNamespace:
    """Compiles and runs the program. A fault may break the compile, so an error is only raised if no pass ran."""
    seen = SimpleNamespace(runs=[], results=None)
    with contextlib.ExitStack() as stack:
        stack.callback(SORTS.__setitem__, slice(None), list(SORTS))
        for name in dict.fromkeys(passes):
            stack.enter_context(recording(memory if hasattr(memory, name) else comms, name, backward, seen.runs, probe))
        rebind_sorts()
        try:
            seen.results = compile_it()
        except Exception:
            if not seen.runs:
                raise
    if not seen.runs:
        raise RuntimeError(f"the compile never ran {passes[0]}")
    return seen


def check_compile(
    make_program: Callable[[int], Any],
    ranks: list[int],
    passes: list[str],
    options: Json,
    probe: Probe,
    find: Callable[[list[PassRun], Any], str | None],
    evidence: Json,
    otherwise: str,
    consequence: Consequence | None,
) -> Shown:
    """Compiles the program as each of `ranks`. If there are several, `find` compares their last passes."""
    compiles = []
    for rank in ranks:
        program, run, backward = make_program(rank)
        seen = observe(passes, backward, functools.partial(compiled, run, program, options), probe)
        vars(seen).update(make_program=make_program, program=program, run=run, options=options)
        compiles.append(seen.runs[: len(passes)])
    fault = find([runs[-1] for runs in compiles] if len(ranks) > 1 else compiles[0], evidence)
    harm = consequence(seen) if fault and consequence and seen.results is not None else None
    facts = {"graphs": [runs[0]["graph"] for runs in compiles], "does_harm": bool(harm)}
    return bool(fault), " ".join(filter(None, [fault, harm])) or otherwise, facts


def first_difference(eager: list[Any], got: list[Any]) -> str | None:
    for number, (right, wrong) in enumerate(zip(eager, got, strict=True)):
        if not torch.equal(wrong, right):
            at = int((wrong != right).nonzero()[0])
            return f"Result {number} is {wrong[at]:g}, but {right[at]:g} in eager mode and without the pass."
    return None


def find_wrong_value(seen: SimpleNamespace, control: Json) -> str | None:
    """A difference only counts if a compile without the pass agrees with eager mode."""
    eager = seen.run(seen.program)
    fault = first_difference(eager, seen.results)
    return fault if fault and not first_difference(eager, compiled(seen.run, seen.program, control)) else None


def find_harm_on_two_ranks(seen: SimpleNamespace, control: Json) -> str | None:
    """A wrong value, an exception or a hang, which a compile without the pass does not have."""

    def check(options: Json) -> str | None:
        program, run, _ = seen.make_program(torch.distributed.get_rank())
        found = compiled(
            lambda function: raced(lambda: first_difference(run(program), run(function))), program, options
        )
        return str(found) if found else None

    def harm(options: Json) -> str | None:
        return or_any_failure(lambda: on_two_ranks(lambda: check(options), groups=1, seconds=90, patience=15))

    fault = harm(seen.options)
    return fault if fault and not harm(control) else None


def find_higher_peak(seen: SimpleNamespace, control: Json) -> str | None:
    def measure(function: Any) -> int:
        return measured_peak(lambda: seen.run(function))

    high, low = (compiled(measure, seen.program, options) for options in (seen.options, control))
    return f"The profiler measures {high} B, and {low} without." if high > low else None
