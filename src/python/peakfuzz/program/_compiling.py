"""Internal: takes a program through Inductor's own lowering, scheduler and wrapper. Scripts quote these functions."""

import contextlib
import copy
import functools
import types
from collections.abc import Iterator
from typing import Any

import torch
from torch import distributed
from torch._inductor import config, debug, graph, ir, scheduler, virtualized
from torch.testing._internal.distributed import fake_pg

from peakfuzz._suite import Json
from peakfuzz.program._tracing import WORLD_SIZE, trace

RULES = ["custom_should_partition_ops", "cudagraph_unsafe_unbacked_ops"]


@functools.cache
def prepare() -> None:
    distributed.init_process_group("fake", rank=0, world_size=WORLD_SIZE, store=fake_pg.FakeStore())
    # No kernel is generated, so a CUDA graph needs neither Triton nor a GPU.
    vars(scheduler)["has_triton"] = lambda: True


@functools.cache
def holders() -> dict[str, Any]:
    """The parts of Inductor's configuration, by their prefixes."""
    parts = {"config_comms.": getattr(torch._inductor, "config_comms", None), "": config, "triton.": config.triton}
    return parts | {"aten_distributed_optimizations.": getattr(config, "aten_distributed_optimizations", None)}


def holder_of(setting: str) -> Any:
    """None if this PyTorch has no such setting."""
    return next((holder for holder in holders().values() if hasattr(holder, setting)), None)


def config_path(setting: str) -> tuple[str, str] | None:
    """The module that has the setting, and its key there."""
    prefix = next((prefix for prefix, holder in holders().items() if hasattr(holder, setting)), None)
    if prefix is None:
        return None
    return ("config_comms", setting) if prefix == "config_comms." else ("config", prefix + setting)


@contextlib.contextmanager
def configured(program: Json, module: Any) -> Iterator[None]:
    settings = {"graph_partition": False, **program.get("settings", {})}
    settings["cudagraphs"] = settings["graph_partition"]
    settings["reorder_for_compute_comm_overlap"] = bool(settings.get("reorder_for_compute_comm_overlap_passes"))
    nodes = [node for node in module.graph.nodes if "operation" in node.meta]
    for rule in settings.keys() & set(RULES):
        operators = (operation.get("operator", operation["kind"]) for operation in program["operations"])
        named = [node.target.name() for node, name in zip(nodes, operators, strict=True) if name in settings[rule]]
        settings[rule] = [name for name in named if name.startswith("peakfuzz::")]
    before = [(holder, name, getattr(holder, name)) for name in settings if (holder := holder_of(name)) is not None]
    try:
        for holder, name, _ in before:
            setattr(holder, name, settings[name])
        yield
    finally:
        for holder, name, value in before:
            setattr(holder, name, value)


def on_mps(program: Json) -> Json:
    moved = copy.deepcopy(program)
    for tensor in moved["inputs"] + [t for operation in moved["operations"] for t in operation.get("results", [])]:
        if tensor.get("device") == "cuda":
            tensor["device"] = "mps"
    return moved


def write_call(kernel: Any, number: int, arguments: list[str], wrapper: Any) -> None:
    """Stands in for a kernel's own line, which differs from release to release."""
    if kernel.should_allocate():
        arguments = [*arguments, f"out={kernel.get_name()}"]
    returns = not kernel.should_allocate() and not isinstance(kernel.layout, ir.NoneLayout)
    wrapper.writeline(f"{kernel.get_name()} = " * returns + f"run({', '.join([str(number), *arguments])})")
    if getattr(kernel, "unbacked_bindings", None):
        kernel.codegen_unbacked_symbol_defs(wrapper)


def lower(program: Json, lowering: Any) -> Any:
    """Runs the lowering, and returns which tensor each buffer is, and which operation each kernel."""
    names = types.SimpleNamespace(buffers={}, operations={}, helpers=set())

    def run_node(node: Any) -> Any:
        first = len(lowering.operations)
        result = type(lowering).run_node(lowering, node)
        if "tensor" in node.meta:
            result.realize()
            names.buffers[node.meta["tensor"]] = result.get_name()
        for kernel in lowering.operations[first:]:
            number = names.operations[kernel.get_operation_name()] = node.meta["operation"]
            operation = program["operations"][number]
            # A node's later kernels only take a tuple apart, or assert what is known of a new size.
            if kernel is not lowering.operations[first]:
                names.helpers.add(kernel.get_operation_name())
            elif isinstance(kernel, ir.ExternKernel):
                arguments = [names.buffers[name] for name in operation.get("writes", []) + operation.get("reads", [])]
                vars(kernel)["codegen"] = functools.partial(write_call, kernel, number, arguments)
        return result

    lowering.run_node = run_node
    lowering.run(*lowering.example_inputs)
    return names


@contextlib.contextmanager
def lowered(program: Json) -> Iterator[tuple[Any, Any]]:
    """A `GraphLowering` that is ready for `codegen()`, and its names."""
    prepare()
    module, mode = trace(on_mps(program) if program.get("settings", {}).get("gpu_is_mps") else program)
    inputs = [node.meta["val"] for node in module.graph.find_nodes(op="placeholder")]
    context = virtualized.V
    with configured(program, module), context.set_fake_mode(mode), context.set_debug_handler(debug.DebugContext()):
        lowering = graph.GraphLowering(module, inputs, shape_env=mode.shape_env, graph_id=0, is_inference=True)
        with context.set_graph_handler(lowering):
            yield lowering, lower(program, lowering)
