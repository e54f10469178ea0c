"""Internal: builds standalone scripts from this package's own source, so that there is one copy of the code."""

from __future__ import annotations

import ast
import inspect
import json
import re
import sys
from collections.abc import Sequence
from types import ModuleType
from typing import Any

WIDTH = 120


def literal(value: Any, indent: int = 0, prefix: int = 0) -> str:
    """Python source for JSON-like data. What does not fit on a line is split into one item a line."""
    flat = _flat(value)
    if not isinstance(value, (dict, list)) or indent + prefix + len(flat) < WIDTH or indent > 4:
        return flat
    inner = indent + 4
    if isinstance(value, dict):
        items = [f"{_flat(key)}: {literal(item, inner, len(_flat(key)) + 2)}" for key, item in value.items()]
    else:
        items = [literal(item, inner) for item in value]
    return flat[0] + "\n" + "".join(f"{' ' * inner}{item},\n" for item in items) + " " * indent + flat[-1]


def _flat(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flat(key)}: {_flat(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flat, value)) + "]"
    if isinstance(value, str) and value.isascii() and value.isprintable():
        return json.dumps(value)
    return ascii(value)


def text_block(text: str) -> str:
    """A literal that keeps the lines of `text` readable, where that is safe."""
    plain = all(line.isprintable() for line in text.split("\n"))
    if plain and "'''" not in text and text.endswith("\n"):
        return f"r'''{text}'''"
    return "(\n" + "".join(f"    {line!a}\n" for line in text.splitlines(keepends=True) or [""]) + ")"


def _names(tree: ast.AST) -> set[str]:
    """The global names that `tree` may use: all that it reads but does not bind as a local."""
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
    if isinstance(tree, ast.FunctionDef):
        used -= {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
        used -= {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    return used


def _untyped(source: str) -> str:
    """Drops the annotations, which would only lengthen a bug report."""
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


class Library:
    """The top-level definitions and imports of some modules."""

    def __init__(self, modules: Sequence[ModuleType], imports: str) -> None:
        self._imports: dict[str, str] = {}  # A name, and the module that it comes from ("" for a module itself).
        self._definitions: list[tuple[set[str], set[str], str]] = []  # What it defines, what it uses, its text.
        for source in [imports, *(_untyped(inspect.getsource(module)) for module in modules)]:
            lines = source.split("\n")
            for node in ast.parse(source).body:
                if isinstance(node, (ast.Import, ast.ImportFrom)):
                    origin = getattr(node, "module", "")
                    if not origin.startswith("peakfuzz"):
                        self._imports.update({alias.name: origin for alias in node.names})
                elif isinstance(node, ast.FunctionDef):
                    start = min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)])
                    text = "\n".join(line for line in lines[start - 1 : node.end_lineno] if line)
                    self._definitions.append(({node.name}, _names(node), text))
                elif isinstance(node, ast.Assign):
                    defined = {name.id for name in ast.walk(node.targets[0]) if isinstance(name, ast.Name)}
                    text = "\n".join(lines[node.lineno - 1 : node.end_lineno])
                    self._definitions.append((defined, _names(node), text))

    def quote(self, *users: str) -> tuple[str, list[str]]:
        """The imports and the definitions that the given source texts need, directly or not."""
        needed = {name for user in users for name in _names(ast.parse(user))}
        while more := {n for defined, used, _ in self._definitions if defined & needed for n in used} - needed:
            needed |= more
        by_origin: dict[str, list[str]] = {}
        for name in sorted(needed & self._imports.keys()):
            by_origin.setdefault(self._imports[name], []).append(name)
        lines = [f"import {name}" for name in by_origin.pop("", [])]
        lines += [f"from {origin} import {', '.join(names)}" for origin, names in sorted(by_origin.items())]
        standard = [line for line in lines if line.split()[1].partition(".")[0] in sys.stdlib_module_names]
        imports = "\n".join([*standard, "", *(line for line in lines if line not in standard)])
        return imports, [text for defined, _, text in self._definitions if defined & needed]
