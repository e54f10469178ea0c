"""Lists the one-operator changes to the installed passes, and writes each as a patch."""

from __future__ import annotations

import ast
import io
import re
import tokenize
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from peakfuzz.schedule import _suite

_CHANGES = {
    **{"+": ["-"], "-": ["+"], "*": ["+"], "/": ["*"], "//": ["*"], "%": ["*"], "|": ["&"], "&": ["|"]},
    **{"+=": ["-="], "-=": ["+="], "*=": ["+="], "/=": ["*="], "//=": ["*="], "|=": ["&="], "&=": ["|="]},
    **{"<": ["<=", ">"], "<=": ["<", ">="], ">": [">=", "<"], ">=": [">", "<="], "==": ["!="], "!=": ["=="]},
    **{"is": ["is not"], "in": ["not in"], "not": [""], "and": ["or"], "or": ["and"], "min": ["max"], "max": ["min"]},
}
# These only make text, so a change in them would cost a full run and teach nothing.
_REPORTING = re.compile(r"_format_and_log|_group_name|node_summary|export_graph_for_simulator")

_PATCH = '''"""{title}"""

import inspect

from torch._inductor import {module} as module

lines = inspect.getsource(module).split("\\n")
line = lines[{row}]
assert line[{start}:{end}] == {old!r}, "this patch was written for another PyTorch"
lines[{row}] = line[:{start}] + {new!r} + line[{end}:]
compiled = compile("\\n".join(lines), module.__file__, "exec", dont_inherit=True)
module.{function}.__code__ = [code for code in compiled.co_consts if getattr(code, "co_name", "") == {function!r}][-1]
'''

Position = tuple[int, int]


class Mutant(NamedTuple):
    file: str
    function: str
    line: int
    column: int
    old: str
    new: str
    reached_by: range  # If the operator runs, so does one of these lines.

    @property
    def place(self) -> str:
        return f"{Path(self.file).name}:{self.line}"

    def __str__(self) -> str:
        change = f"`{self.old}` to `{self.new}`" if self.new else f"`{self.old}` dropped"
        return f"{self.place}:{self.column + 1} in {self.function}, {change}"

    def patch(self) -> str:
        span = {"row": self.line - 1, "start": self.column, "end": self.column + len(self.old)}
        module = Path(self.file).stem
        return _PATCH.format(title=self, module=module, function=self.function, old=self.old, new=self.new, **span)


def all_mutants() -> list[Mutant]:
    """Those of the methods and estimators, and of the functions that they use."""
    functions: dict[str, set[str]] = {}
    for code in _suite.create().code_under_test():
        if not _REPORTING.match(code.co_name):
            functions.setdefault(code.co_filename, set()).add(code.co_name)
    mutants = [mutant for file, names in functions.items() for mutant in _Source(file).mutants(names)]
    return sorted(mutants, key=lambda mutant: (mutant.file, mutant.line, mutant.column, mutant.new))


class _Source:
    def __init__(self, file: str) -> None:
        self._file = file
        self._text = Path(file).read_text(encoding="utf-8")
        self._lines = self._text.split("\n")
        tokens = tokenize.generate_tokens(io.StringIO(self._text).readline)
        self._operators = [token for token in tokens if token.string in _CHANGES]

    def mutants(self, names: set[str]) -> Iterator[Mutant]:
        for function in ast.parse(self._text).body:
            if not isinstance(function, ast.FunctionDef) or function.name not in names:
                continue
            for node, statement in (pair for part in function.body for pair in _walk(part, part)):
                for start, end in self._gaps(node):
                    # Of the two words of `is not` and `not in`, changing `not` is enough.
                    tokens = [token for token in self._operators if start <= token.start < end]
                    for token in [token for token in tokens if token.string == "not"] or tokens:
                        lines = range(statement.lineno, self._end(node)[0] + 1)
                        for new in _CHANGES[token.string]:
                            yield Mutant(self._file, function.name, *token.start, token.string, new, lines)

    def _gaps(self, node: ast.expr | ast.stmt) -> list[tuple[Position, Position]]:
        """The stretches of text that hold the node's own operators."""
        operands: list[ast.expr] = []
        if isinstance(node, ast.Name) and node.id in ("min", "max"):
            return [(self._start(node), self._end(node))]
        if isinstance(node, ast.UnaryOp):
            return [(self._start(node), self._start(node.operand))]
        if isinstance(node, ast.BinOp):
            operands = [node.left, node.right]
        elif isinstance(node, ast.AugAssign):
            operands = [node.target, node.value]
        elif isinstance(node, ast.Compare):
            operands = [node.left, *node.comparators]
        elif isinstance(node, ast.BoolOp):
            operands = node.values
        if isinstance(node, (ast.BinOp, ast.AugAssign)) and any(map(_is_text, operands)):
            return []
        return [(self._end(operands[i - 1]), self._start(operands[i])) for i in range(1, len(operands))]

    def _start(self, node: ast.expr | ast.stmt) -> Position:
        return self._position(node.lineno, node.col_offset)

    def _end(self, node: ast.expr | ast.stmt) -> Position:
        return self._position(node.end_lineno or 0, node.end_col_offset or 0)

    def _position(self, line: int, offset: int) -> Position:
        """The tree counts bytes, where tokens count characters."""
        return line, len(self._lines[line - 1].encode()[:offset].decode())


def _is_text(node: ast.AST) -> bool:
    return isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str))


def _walk(node: ast.AST, statement: ast.stmt) -> Iterator[tuple[ast.expr | ast.stmt, ast.stmt]]:
    """Each node that computes something, with the innermost statement around it."""
    if _is_text(node):
        return
    statement = node if isinstance(node, ast.stmt) else statement
    if isinstance(node, (ast.expr, ast.stmt)):
        yield node, statement
    annotations = [getattr(node, field, None) for field in ("annotation", "returns")]
    for child in ast.iter_child_nodes(node):
        if child not in annotations:
            yield from _walk(child, statement)
