"""Internal: writes a finding as a script that needs only torch. Node names come from peakfuzz, never from a user."""

from __future__ import annotations

from typing import Any

from peakfuzz._quoting import Library, text_block
from peakfuzz._suite import Json
from peakfuzz.metadata import _addresses
from peakfuzz.metadata._graphs import changed_parts, storage_length

_IMPORTS = """\
import torch
import torch._inductor.fx_passes.reinplace
from torch._dispatch.python import enable_python_dispatcher
from torch._inductor import fx_utils
from torch._inductor.virtualized import V
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx.experimental.symbolic_shapes import ShapeEnv
from torch.fx.passes.fake_tensor_prop import FakeTensorProp
"""

_METADATA = """\
def metadata(node):
    holders = [(n.name, t) for n in graph.nodes for t in torch.utils._pytree.tree_leaves(n.meta.get("val", []))]
    owner = {t.untyped_storage()._cdata: name for name, t in reversed(holders)}
    return [(t.dtype, t.device.type, tuple(t.shape), t.stride(), t.storage_offset(), owner[t.untyped_storage()._cdata])
            for name, t in holders if name == node.name]
"""

_PROPAGATE = """\
with enable_python_dispatcher():
    FakeTensorProp(module, mode).propagate_dont_convert_inputs(*inputs)"""


def script(request: Json, patches: list[str]) -> str:
    method = request["method"]
    ending = {"incremental_update": _updates, "propagate": _parity}.get(method, _queries)
    body = "\n".join([*_graph(request["graph"]), _PROPAGATE, *ending(request)])
    modules = [module for module, use in (("operator", "operator."), ("sys", "reuse_addresses(")) if use in body]
    imports = "".join(f"import {module}\n" for module in modules) + "\n" * bool(modules)
    parts = [
        f'"""{request["check"]} in {method}. It raises for as long as the fault is there."""\n',
        imports + _IMPORTS,
    ]
    parts += [f'exec({text_block(source)}, {{"__name__": "patch"}})\n' for source in patches]
    if "metadata(" in body:
        parts.append(f"\n{_METADATA}\n")
    if "reuse_addresses(" in body:
        parts += [f"{text}\n\n" for text in Library([_addresses], "").quote("reuse_addresses")[1]]
    return "\n".join([*parts, body, ""])


def _source(given: Any) -> str:
    if isinstance(given, list):
        return f"[{', '.join(map(_source, given))}]"
    if not isinstance(given, dict):
        return repr(given)
    ((kind, value),) = given.items()
    if kind == "float":
        return repr(float(value))
    return str(value) if kind == "node" else f'torch.device("{value}")' if kind == "device" else f"torch.{value}"


def _function(name: str) -> str:
    return name if name.startswith("operator.") else f"torch.ops.{name}"


def _part(call: Json, part: str) -> str:
    if part == "target":
        return _function(call["target"]) if call["kind"] == "call_function" else f'"{call["target"]}"'
    if part == "args":
        return f"({', '.join(map(_source, call['args']))}{',' if len(call['args']) == 1 else ''})"
    return "{" + ", ".join(f'"{key}": {_source(value)}' for key, value in call["kwargs"].items()) + "}"


def _creation(call: Json) -> str:
    name = call["name"]
    if call["kind"] == "placeholder":
        return f'{name} = graph.placeholder("{name}")'
    if call["kind"] == "output":
        return f"output = graph.output({_source(call['args'][0])})"
    parts = ["target", "args", "kwargs"] if call["kwargs"] else ["target", "args"]
    return f"{name} = graph.{call['kind']}({', '.join(_part(call, part) for part in parts)})"


def _input(layout: Json) -> str:
    options = f'dtype=torch.{layout["dtype"]}, device="{layout["device"]}"'
    shape = f"{layout['shape']}, {layout['strides']}"
    tensor = f"torch.empty_strided({shape}, {options})"
    if layout["offset"]:
        tensor = f"torch.empty({storage_length(layout)}, {options}).as_strided({shape}, {layout['offset']}).data"
    return f"mode.from_tensor({tensor}, static_shapes={not layout['symbolic']})"


def _graph(calls: list[Json]) -> list[str]:
    inputs = [_input(call["kwargs"]) for call in calls if call["kind"] == "placeholder"]
    modules = sorted({call["target"] for call in calls if call["kind"] == "call_module"})
    root = ", ".join(f'"{name}": torch.nn.{name}()' for name in modules)
    return [
        "mode, graph = FakeTensorMode(shape_env=ShapeEnv()), torch.fx.Graph()",
        "inputs = [" + ",\n          ".join(inputs) + "]",
        *map(_creation, calls),
        f"module = torch.fx.GraphModule({{{root}}}, graph)",
    ]


def _updates(request: Json) -> list[str]:
    calls = {call["name"]: call for call in request["graph"]}
    reuses = request["reuses_addresses"]
    lines = [
        'takes_module = "gm" in fx_utils.FakeTensorUpdater.__init__.__code__.co_varnames',
        "updater, alive = fx_utils.FakeTensorUpdater(module if takes_module else graph), []",
    ]
    for steps in request["rounds"][: request["evidence"].get("round")]:
        held = 'n.meta.get("val")' if reuses else '(n.args, n.kwargs, n.meta.get("val"))'
        lines += ["", f"alive += [{held} for n in graph.nodes]  # Leaves no address to chance."]
        edits, replaced, moved = [], set(), []
        for step in steps:
            if "remove" in step:
                edits.append(f"graph.erase_node({step['remove']})")
                replaced.add(step["remove"])
                continue
            call = step.get("add") or step["set"]
            name = call["name"]
            if "add" in step:
                edits += [f"with graph.inserting_before({step['before']}):", f"    {_creation(call)}"]
                replaced.add(name)
            else:
                parts = changed_parts(calls[name], call)
                edits += [f"{name}.{part} = {_part(call, part)}" for part in parts]
                moved += [name] if reuses and set(parts) - {"target"} else []
            calls[name] = call
        moved = [name for name in dict.fromkeys(moved) if name not in replaced]
        lines += [f"old_{name} = [{name}.args, {name}.kwargs]" for name in moved] + edits
        lines += [f"reuse_addresses({name}, old_{name})" for name in moved]
        lines += ["with V.set_fake_mode(mode):", "    updater.incremental_update()"]
    if request["check"] != "stale-metadata":
        return lines
    name = request["evidence"]["fx_node"]
    verdict = 'assert str(kept) == str(full), f"the updater kept {kept}, but full propagation gives {full}"'
    return [*lines, "", f"kept = metadata({name})", _PROPAGATE, f"full = metadata({name})", verdict]


def _parity(request: Json) -> list[str]:
    evidence = request["evidence"]
    if "fx_node" not in evidence:
        return ['print("PyTorch takes the graph.")']
    rows = ", ".join(
        f'(torch.{t["dtype"]}, "{t["device"]}", {tuple(t["shape"])}, {tuple(t["strides"])}, {t["offset"]}, '
        f"{t['fx_storage']}.name)"
        for t in evidence["expected"]
    )
    return [f"found = metadata({evidence['fx_node']})", f"assert found == [{rows}], found"]


def _queries(request: Json) -> list[str]:
    method, evidence = request["method"], request["evidence"]
    lines = []
    for question in [evidence["question"]] if "question" in evidence else request["questions"]:
        arguments = question["node"]
        if "module" in question:
            function = _function(question["function"]) if "function" in question else f'"{question["method"]}"'
            arguments = f"(torch.nn.{question['module']}, {function}), {arguments}, dict(module.named_modules())"
        lines.append(f"answer = fx_utils.{method}({arguments})")
        if method == "count_flops_fx":
            lines[-1] += f" if fx_utils.countable_fx({arguments}) else None"
    if "question" in evidence:
        lines.append(f"assert (answer or 0) == {evidence['expected']}, answer")
    return lines
