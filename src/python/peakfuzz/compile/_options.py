"""Internal: turns a case's settings into Inductor's options, some of which are functions. repro.py quotes these."""

import functools
import importlib.util
import inspect
from typing import Any

import torch
from torch._inductor import config

from peakfuzz._suite import Json

DISTRIBUTED = "aten_distributed_optimizations."
MANUAL = "manual_overlap_bucketing"


def needs_functions(settings: Json) -> bool:
    return any(name.endswith(("_determinator", "_fusion_options", "_scheduling", MANUAL)) for name in settings)


def with_functions(settings: Json) -> Json:
    options = dict(settings)
    for name, value in settings.items():
        if name.endswith("_bucket_size_determinator"):
            options[name] = lambda _bucket, size=value: size / 2**20
    if batched := options.get("post_grad_fusion_options"):
        options["post_grad_fusion_options"] = {name: {"min_fuse_set_size": 2} for name in batched}
    if count := options.pop(MANUAL, 0):
        options["post_grad_custom_post_pass"] = functools.partial(manual_overlap_bucketing, count)
    times = DISTRIBUTED + "custom_runtime_estimation"
    if times in options or (options.get(DISTRIBUTED + "enable_overlap_scheduling") and not getattr(config, times)):
        options[times] = functools.partial(milliseconds, options.get(times, 1))
    return options


def milliseconds(of_a_collective: int, node: Any, _size: Any = None) -> float:
    name = str(node.target)
    return float(of_a_collective) if "c10d" in name and "wait" not in name else 1.0 if "mm" in name else 0.01


def assume_a_gpu() -> None:
    """Overlap scheduling asks the GPU for its speed, even where it is given each node's time."""
    for name in ("torch.utils._runtime_estimation", "torch._inductor.fx_passes.overlap_scheduling"):
        if importlib.util.find_spec(name):
            names = vars(importlib.import_module(name))
            asking = names.keys() & {"get_gpu_dram_gbps", "get_device_tflops", "estimate_runtime_analytical"}
            names.update(dict.fromkeys(asking, lambda *_, **__: 1000.0))


def manual_overlap_bucketing(count: int, graph: Any) -> None:
    """That pass has no setting: a library installs it, with a plan of modules. Here, each has `count` collectives."""
    run = importlib.import_module("torch._inductor.fx_passes.overlap_manual_scheduling").manual_overlap_bucketing
    modules, seen = {}, 0
    for node in graph.nodes:
        seen += "c10d" in str(node.target) and "wait" not in str(node.target)
        modules[node] = f"layer{max(seen - 1, 0) // count}"
    options = {name: getattr(config, DISTRIBUTED + name, None) for name in ("insert_overlap_deps", "bucket_mode")}
    if seen:
        run(
            graph.owning_module,
            list(dict.fromkeys(modules.values())),
            module_stack_fn=lambda node: [("", torch.nn.Module), (modules[node], torch.nn.Module)],
            **{name: value for name, value in options.items() if name in inspect.signature(run).parameters},
        )
