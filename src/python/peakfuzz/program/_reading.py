"""Internal: reads the Python that Inductor generates, so that the judge sees the very code that would run."""

import ast
import re
from collections.abc import Iterator

from peakfuzz._suite import Json, Unsupported

_FUNCTION = re.compile(r"^( *)def (call|\w*partition_?\d+)\((?:self, )?args\):\n(?:(?:\1 .*)?\n)+", re.MULTILINE)
_SYMBOL = re.compile(r"[su]\d+")


def read_functions(seen: Json) -> list[Json]:
    """The `functions` of a reply: the entry, then the partitions."""
    sources = {match[2]: "if 1:\n" * bool(match[1]) + match[0] for match in _FUNCTION.finditer(seen["code"])}
    if "call" not in sources:
        raise Unsupported("the generated code has no function `call`")
    reader = _Reader(seen)
    functions = [reader.read(source) for source in (sources.pop("call"), *sources.values())]
    for function, mapping in zip(functions[1:], seen["graph"].partition_maps or [], strict=False):
        function["constants"] = mapping.constant_names
    return functions


def _statements(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for statement in body:
        if isinstance(statement, (ast.With, ast.FunctionDef)):
            yield from _statements(statement.body)
        else:
            yield statement


def _targets(target: ast.expr) -> list[str]:
    return [node.id for node in ast.walk(target) if isinstance(node, ast.Name)]


class _Reader:
    def __init__(self, seen: Json) -> None:
        graph = seen["graph"]
        self._seen = seen
        self._tensor_in = {buffer: tensor for tensor, buffer in seen["names"].buffers.items()}
        self._variables = {*graph.name_to_buffer, *graph.graph_inputs, *graph.constants}
        self._allocated = {name for name, buffer in graph.name_to_buffer.items() if buffer.should_allocate()}
        self._call: Json | None = None  # While its list of arguments exists.

    def read(self, source: str) -> Json:
        (top,) = ast.parse(source).body
        function: Json = {"lines": []}
        for statement in _statements(top.body if isinstance(top, ast.If) else [top]):
            if isinstance(statement, ast.Return):
                results = getattr(statement.value, "elts", [statement.value])
                function["returns"] = [self._only_name(result) for result in results]
            elif isinstance(statement, ast.Assign) and ast.unparse(statement.value) == "args":
                function["parameters"] = _targets(statement.targets[0])
            elif (line := self._line(statement)) is not None:
                if sizes := line.pop("sizes", None):
                    function["lines"].append({"do": "use", "in": sizes})
                if "estimate" in line:  # Each function is planned from an estimate of its own.
                    function["estimate"] = line.pop("estimate")
                function["lines"].append(line)
        return function

    def _names(self, tree: ast.AST) -> list[str]:
        loaded = (node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load))
        return [name for name in loaded if name in self._variables or _SYMBOL.fullmatch(name)]

    def _only_name(self, tree: ast.AST) -> str:
        names = [name for name in self._names(tree) if name in self._variables] or self._names(tree)
        if len(names) != 1:
            raise Unsupported(f"cannot tell which tensor the generated code means by `{ast.unparse(tree)}`")
        return names[0]

    def _line(self, statement: ast.stmt) -> Json | None:
        if isinstance(statement, ast.Delete):
            names = [name for target in statement.targets for name in _targets(target) if not name.endswith("_args")]
            if self._call is not None:
                self._call["handed_over"] += names
                return None
            return {"do": "free", "in": names} if names else None
        value = statement.value if isinstance(statement, (ast.Assign, ast.Expr)) else statement
        out = _targets(statement.targets[0]) if isinstance(statement, ast.Assign) else []
        called = ast.unparse(value.func) if isinstance(value, ast.Call) else ""
        if isinstance(value, ast.List) and len(out) == 1 and out[0].endswith("_args"):
            self._call = {"do": "call", "in": [self._only_name(item) for item in value.elts], "handed_over": []}
            return None
        if self._call is not None and (number := re.search(r"partition\D*(\d+)", called)):
            call, self._call = self._call, None
            return call | {"index": int(number[1]) + 1, "out": out}
        if isinstance(value, ast.Call) and called == "run":
            names = [self._only_name(argument) for argument in (*value.args[1:], *value.keywords)]
            return {"do": "run", "operation": ast.literal_eval(value.args[0]), "in": names, "out": out}
        if isinstance(value, ast.Call) and called == "keep_for_reuse":
            return {"do": "pool", "in": [ast.literal_eval(value.args[0])]}
        return self._assignment(value, out)

    def _assignment(self, value: ast.AST, out: list[str]) -> Json | None:
        names = self._names(value)
        tensors = [name for name in names if name in self._variables]
        if len(out) != 1 or out[0] not in self._variables or (not tensors and out[0] not in self._allocated):
            return {"do": "use", "in": names, "out": out} if names or out else None
        line: Json = {"in": tensors, "out": out, "sizes": [name for name in names if name not in self._variables]}
        if out[0] in self._allocated:
            line |= {"do": "reuse" if tensors else "allocate", "tensor": self._tensor_in[out[0]]}
            return {**line, **self._seen["reuses"].get(out[0], {})}
        if isinstance(value, ast.Subscript):
            return line | {"do": "take", "index": ast.literal_eval(value.slice)}
        return line | {"do": "alias"}
