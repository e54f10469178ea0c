"""Internal: writes standalone scripts that quote this package's own functions, so that each has one copy.

A script is one call, on data. It is described with `call`, `constant` and `lazily`, which are typed as if they ran it,
so that mypy checks its arguments:

    call(check_code, constant("PROGRAM", program), find_leak, evidence)

The script then gets the source of each function that this mentions, and of everything that those use. Quoted code must
import this package's names one by one, and not their modules.
"""

import ast
import dataclasses
import functools
import importlib
import inspect
import itertools
import json
import re
import symtable
import sys
import textwrap
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ParamSpec, TypeVar, cast

_WIDTH = 120
_P = ParamSpec("_P")
_T = TypeVar("_T")


@dataclasses.dataclass
class Code:
    """A case that is written out as Python. Its global names are those of the module called `module`."""

    text: str
    module: str


@dataclasses.dataclass
class Prelude:
    """A step that runs before the script's imports."""

    source: str


@dataclasses.dataclass
class _Call:
    function: object
    args: Sequence[object]
    kwargs: dict[str, Any]


@dataclasses.dataclass
class _Constant:
    name: str
    value: object


@dataclasses.dataclass
class _Lambda:
    body: object


def call(function: Callable[_P, _T], /, *args: _P.args, **kwargs: _P.kwargs) -> _T:
    if isinstance(function, functools.partial):
        return cast(_T, _Call(function.func, (*function.args, *args), function.keywords | kwargs))
    return cast(_T, _Call(function, args, kwargs))


def constant(name: str, value: _T) -> _T:
    """The value gets this name at the top of the script."""
    return cast(_T, _Constant(name, value))


def defined_by(name: str, code: Code) -> Any:
    """The function `name`, which `code` defines at the top of the script."""
    return _Constant(name, code)


def lazily(value: _T) -> Callable[[], _T]:
    return cast(Callable[[], _T], _Lambda(value))


def script(
    docstring: Sequence[str], steps: Sequence[object], result: object, ending: Code, defining: Sequence[object] = ()
) -> str:
    """A script whose `check()` runs `steps` and returns `result`. The docstring is given as paragraphs.

    The constants in `defining` come first, whether or not anything mentions them.
    """
    writer = _Writer()
    for first in defining:
        writer.source(first)
    preludes = [f"exec({_text_block(step.source)}, {{}})" for step in steps if isinstance(step, Prelude)]
    steps = [step for step in steps if not isinstance(step, Prelude)]
    body = [f"    {writer.source(step, 4, 4)}" for step in steps] + [f"    return {writer.source(result, 4, 11)}"]
    last = writer.source(ending)
    # A paragraph may hold a user's words, which must not end the docstring.
    plain = ["".join(c if c.isprintable() and c not in '"\\' else " " for c in text) for text in docstring]
    early = [text for name, text in writer.constants.items() if name not in writer.computed]
    parts = ['"""' + "\n\n".join(plain) + '"""', *preludes, writer.imports(), *early]
    parts.append("\n".join(["def check():", *body]))
    for is_one_line, definitions in itertools.groupby(writer.definitions.values(), lambda text: "\n" not in text):
        parts.append(("\n" if is_one_line else "\n\n").join(definitions))
    return "\n\n".join([*parts, *(writer.constants[name] for name in writer.computed), last]) + "\n"


class _Writer:
    """Turns values into source, and collects what that source needs."""

    def __init__(self) -> None:
        self.constants: dict[str, str] = {}
        self.computed: list[str] = []  # The constants that call a quoted function, and so must follow it.
        self.definitions: dict[str, str] = {}  # Each comes after those that it uses.
        self._homes: dict[str, str] = {}
        self._imported: set[tuple[str, str]] = set()  # The module ("" for a plain import), and the name.

    def source(self, value: Any, indent: int = 0, column: int | None = 0) -> str:
        """What does not fit on the line from `column` is split into one item a line. Without a column, nothing is."""
        if isinstance(value, _Lambda):
            return "lambda: " + self.source(value.body, indent, column and column + len("lambda: "))
        if isinstance(value, functools.partial):
            value = _Call(functools.partial, (value.func, *value.args), value.keywords)
        if isinstance(value, _Call):
            items = [("", item) for item in value.args] + [(f"{k}=", v) for k, v in value.kwargs.items()]
            opening, closing = self.source(value.function) + "(", ")"
        elif isinstance(value, dict):
            opening, items, closing = "{", [(f"{self.source(key)}: ", item) for key, item in value.items()], "}"
        elif isinstance(value, list):
            opening, items, closing = "[", [("", item) for item in value], "]"
        else:
            return self._atom(value, indent)
        flat = ", ".join(label + self.source(item, column=None) for label, item in items)
        inner, is_call = indent + 4, isinstance(value, _Call)
        # Data that is nested deeply, such as one node of a graph, stays on its line.
        if column is None or column + len(opening + flat) + 2 <= _WIDTH or (indent > 4 and not is_call):
            return opening + flat + closing
        lines = [f"{' ' * inner}{label}{self.source(item, inner, inner + len(label))}," for label, item in items]
        if is_call and inner + len(flat) <= _WIDTH:
            lines = [" " * inner + flat]
        return "\n".join([opening, *lines, " " * indent + closing])

    def imports(self) -> str:
        lines = sorted(f"import {name}" for origin, name in self._imported if not origin)
        for origin in sorted({origin for origin, _ in self._imported} - {""}):
            lines.append(f"from {origin} import {', '.join(sorted(n for o, n in self._imported if o == origin))}")
        standard = [line for line in lines if line.split()[1].partition(".")[0] in sys.stdlib_module_names]
        return "\n".join([*standard, "", *(line for line in lines if line not in standard)]).strip()

    def _atom(self, value: Any, indent: int) -> str:
        if isinstance(value, _Constant):
            if value.name not in self.constants:
                self.constants[value.name] = text = self._assignment(value.name, value.value)
                if self.definitions.keys() & _globals_of(text, in_functions=isinstance(value.value, _Call)):
                    self.computed.append(value.name)
            return value.name
        if isinstance(value, Code):
            for name in _globals_of(value.text):
                self._need(value.module, name)
            return textwrap.indent(value.text, " " * indent).lstrip()
        if callable(value):
            self._need(value.__module__, value.__name__)
            return str(value.__name__)
        return json.dumps(value) if isinstance(value, str) and value.isascii() and value.isprintable() else ascii(value)

    def _assignment(self, name: str, value: object) -> str:
        if isinstance(value, Code):
            return self.source(value)
        return f"{name} = {_text_block(value) if isinstance(value, str) else self.source(value, 0, len(name) + 3)}"

    def _need(self, module: str, name: str) -> None:
        if module == "builtins":
            return None
        if module.partition(".")[0] != "peakfuzz":
            return self._imported.add((module, name))
        imports, definitions = _top_level(module)
        # The script would raise a NameError, which its reader would take for the fault.
        if name not in imports | definitions and name in vars(sys.modules[module]) and not name.startswith("__"):
            raise ValueError(f"a script cannot quote {name} of {module}: it is a class, or an import with `as`")
        for origin, imported in imports.get(name, []):
            self._need(origin, imported)
        if name in definitions and self._homes.get(name) != module:
            if self._homes.setdefault(name, module) != module:
                raise ValueError(f"a script cannot quote {name} from both {module} and {self._homes[name]}")
            for used in _globals_of(definitions[name]):
                self._need(module, used)
            self.definitions[name] = definitions[name]


def _text_block(text: str) -> str:
    """A literal that keeps the lines of `text` readable, where that is safe."""
    plain = all(line.isprintable() for line in text.split("\n"))
    if plain and "'''" not in text and text.endswith("\n"):
        return f"r'''{text}'''"
    return "(\n" + "".join(f"    {line!a}\n" for line in text.splitlines(keepends=True) or [""]) + ")"


def _globals_of(source: str, in_functions: bool = True) -> list[str]:
    def walk(table: symtable.SymbolTable) -> Iterator[str]:
        yield from (
            s.get_name() for s in table.get_symbols() if s.is_referenced() and s.is_global() and not s.is_assigned()
        )
        for child in table.get_children() if in_functions else ():
            yield from walk(child)

    return list(walk(symtable.symtable(source, "<script>", "exec")))


@functools.cache
def _top_level(module: str) -> tuple[dict[str, list[tuple[str, str]]], dict[str, str]]:
    """A module's imports, and the text of its functions and constants, by the names that they bind."""
    source = _without_annotations(inspect.getsource(importlib.import_module(module)))
    imports: dict[str, list[tuple[str, str]]] = {}
    definitions, lines = {}, source.split("\n")
    for node in ast.parse(source).body:
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            for alias in node.names:
                imports.setdefault(alias.name.partition(".")[0], []).append((getattr(node, "module", ""), alias.name))
        elif isinstance(node, (ast.FunctionDef, ast.Assign)):
            name = node.name if isinstance(node, ast.FunctionDef) else ast.unparse(node.targets[0])
            start = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
            definitions[name] = "\n".join(filter(None, lines[start - 1 : node.end_lineno]))
    return imports, definitions


def _without_annotations(source: str) -> str:
    """They would only lengthen a bug report."""
    lines = source.encode().split(b"\n")
    cuts = []
    for node in ast.walk(ast.parse(source)):
        for note in (getattr(node, "annotation", None), getattr(node, "returns", None)):
            if note is not None and note.lineno == note.end_lineno:
                cuts.append((note.lineno - 1, note.col_offset, note.end_col_offset, isinstance(node, ast.arg)))
    for row, start, end, is_parameter in sorted(cuts, reverse=True):
        head, tail = re.sub(rb"(: | -> )$", b"", lines[row][:start]), lines[row][end:]
        lines[row] = head + (re.sub(rb"^ = ", b"=", tail) if is_parameter else tail)
    return b"\n".join(lines).decode()
