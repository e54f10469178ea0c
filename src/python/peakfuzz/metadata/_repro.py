"""Internal: writes repro.py, with the graph and its edits as FX code. Node names are peakfuzz's, never a user's."""

from typing import Any

from peakfuzz._quoting import Code, call
from peakfuzz._scripts import repro_script
from peakfuzz._suite import Json
from peakfuzz.metadata import _checks
from peakfuzz.metadata._graphs import changed_parts, storage_length


def script(request: Json, patches: list[str]) -> str:
    method, evidence = request["method"], request["evidence"]
    lines, fault = _graph(request["graph"]), None
    if method == "incremental_update":
        lines += _updates(request)
        if request["check"] == "stale-metadata":
            variables = (_code(name) for name in (evidence["fx_node"], "module", "mode", "inputs"))
            fault = call(_checks.find_stale, *variables)
    elif "question" in evidence:
        fault = call(_checks.find_difference, _code(_query(method, evidence["question"])), evidence["expected"])
    elif "expected" in evidence:
        # FX gives its nodes names of its own, so the script asks the node that holds each storage for its name.
        expected = [tensor | {"fx_storage": _code(f"{tensor['fx_storage']}.name")} for tensor in evidence["expected"]]
        fault = call(_checks.find_difference, call(_checks.metadata, _code(evidence["fx_node"])), expected)
    else:  # The fault is that PyTorch raises.
        lines += [_query(method, question) for question in request["questions"]]
    return repro_script(request, patches, fault, [_code("\n".join(lines))])


def _code(text: str) -> Any:
    return Code(text, _checks.__name__)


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
        *["inputs = [", *(f"    {each}," for each in inputs), "]"],
        *map(_creation, calls),
        f"module = torch.fx.GraphModule({{{root}}}, graph)",
        "propagate(module, mode, inputs)",
    ]


def _updates(request: Json) -> list[str]:
    calls = {call["name"]: call for call in request["graph"]}
    lines = ["updater, alive = new_updater(module, graph), []"]
    for steps in request["rounds"][: request["evidence"].get("round")]:
        lines += ["", "old = snapshot(graph, alive)"]
        for step in steps:
            if "remove" in step:
                lines.append(f"graph.erase_node({step['remove']})")
                continue
            call = step.get("add") or step["set"]
            name = call["name"]
            if "add" in step:
                lines += [f"with graph.inserting_before({step['before']}):", f"    {_creation(call)}"]
            else:
                lines += [f"{name}.{part} = {_part(call, part)}" for part in changed_parts(calls[name], call)]
            calls[name] = call
        lines += ["reuse_addresses(graph, old)"] * request["reuses_addresses"] + ["update(updater, mode)"]
    return lines


def _query(method: str, question: Json) -> str:
    arguments = [f'"{method}"', "module", question["node"]]
    if "module" in question:
        function = _function(question["function"]) if "function" in question else f'"{question["method"]}"'
        arguments.append(f"(torch.nn.{question['module']}, {function})")
    return f"ask({', '.join(arguments)})"
