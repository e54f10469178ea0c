"""Internal: keeps the FX graph of a compile, and compiles it again without the script."""

import contextlib
import json
import pickle
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
from torch._guards import TracingContext, tracing
from torch._inductor import compile_fx, config, scheduler
from torch._subclasses import FakeTensorMode
from torch.fx._graph_pickler import GraphPickler
from torch.fx.experimental.symbolic_shapes import ShapeEnv

from peakfuzz._capture import _config, _custom_ops, _folders, _fx_file
from peakfuzz._capture._wrapping import Wrappers
from peakfuzz._suite import Json


class NotCompilable(Exception):
    """The saved graph can't be compiled here. The message says why."""


class _Scheduled(BaseException):
    """Not an Exception, which the compiler would wrap."""


def saved_graph(graph: Any, inputs: Any, options: Json) -> Json:
    """Inputs are fake tensors, so no weights are kept. Constants of the graph are."""
    writer = _fx_file.Writer()
    body = {"options": writer.facts(options), "inputs": writer.value(list(inputs)), **writer.module(graph)}
    head = {"format": _fx_file.FORMAT, "version": 1, "operations": _custom_ops.describe(graph)}
    return head | {"symbols": writer.symbols} | body


def compile_again(folder: Path, *, schedule_only: bool = False, changes: Json | None = None) -> Any:
    """Runs Inductor on the graph that `--save-compile` kept in `folder`, under its configuration with `changes`.

    Returns the compiled graph, or None with `schedule_only`. That configuration can name a program, and the first
    release saved the graph as a pickle, so the folder must be trusted.
    """
    if not _folders.saved_graph(folder).exists():
        raise NotCompilable(f"{folder} has no saved FX graph; capture it with --save-compile")
    with contextlib.ExitStack() as stack:
        try:
            facts = json.loads((folder / _folders.COMPILE).read_bytes())
            _require_own_passes(facts)
            stack.enter_context(_process_groups(facts))
            graph, inputs, options, context = _load(folder, stack)
        except NotCompilable:
            raise
        except Exception as error:
            raise NotCompilable(
                f"the FX graph in {folder} does not load in PyTorch {torch.__version__}, which should be the release "
                f"that captured it: {type(error).__name__}: {error}"
            ) from error
        stack.enter_context(_config.restored(facts["config"], changes or {}))
        stack.enter_context(config.patch(fx_graph_cache=False, fx_graph_remote_cache=False))
        stack.enter_context(tracing(context))
        if schedule_only:
            stopper = Wrappers({f"{scheduler.__name__}:Scheduler.codegen": _stop})
            stopper.install()
            stack.callback(stopper.remove)
        with contextlib.suppress(_Scheduled):
            return compile_fx.compile_fx_inner(graph, inputs, **options)
    return None


def _stop(*_args: Any) -> None:
    raise _Scheduled


def _require_own_passes(facts: Json) -> None:
    custom = [name for done in facts["passes"] for name in done["method"].split("+") if "." in name]
    if custom:
        raise NotCompilable(f"the compile ran a pass of the script's own, which was not saved: {custom[0]}")


def _load(folder: Path, stack: contextlib.ExitStack) -> Any:
    path = _folders.saved_graph(folder)
    saved = (json.loads if path.name == _folders.FX_GRAPH else pickle.loads)(path.read_bytes())
    if saved["version"] != 1:
        raise NotCompilable(f"the FX graph in {folder} has version {saved['version']}; upgrade peakfuzz")
    stand_ins = stack.enter_context(_custom_ops.StandIns(saved["operations"]))
    if path.name != _folders.FX_GRAPH:
        return _unpickled(saved["body"], stand_ins)
    reader = _fx_file.Reader(saved["symbols"])
    graph, inputs = reader.module(saved), reader.value(saved["inputs"])
    stand_ins.learn_results(graph)
    reader.propagate(graph)
    return (
        graph,
        inputs,
        {key: reader.value(value) for key, value in saved["options"].items()},
        TracingContext(reader.mode),
    )


def _unpickled(body: bytes, stand_ins: _custom_ops.StandIns) -> Any:
    loaded = GraphPickler.loads(body, FakeTensorMode(shape_env=ShapeEnv(), allow_non_fake_inputs=True))
    for module in loaded[0].modules():
        if isinstance(module, torch.fx.GraphModule):
            module.recompile()  # Unpickling leaves it without a forward().
    stand_ins.learn_results(loaded[0])
    return loaded


@contextlib.contextmanager
def _process_groups(facts: Json) -> Iterator[None]:
    """Fake groups under the names that the graph uses, unless the caller has groups of its own."""
    if not facts.get("groups") or dist.is_initialized():
        yield
        return
    from torch.testing._internal.distributed.fake_pg import FakeStore

    dist.init_process_group("fake", rank=facts["rank"], world_size=facts["world_size"], store=FakeStore())
    registry = torch._C._distributed_c10d
    try:
        groups = {name: dist.new_group(ranks) for name, ranks in facts["groups"].items()}
        registry._unregister_all_process_groups()
        for name, group in groups.items():
            registry._register_process_group(name, group)
        yield
    finally:
        dist.destroy_process_group()
