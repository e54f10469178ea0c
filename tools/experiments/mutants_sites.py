"""Lists the one-operator changes to the installed passes, and writes each as a patch."""

from __future__ import annotations

import ast
import importlib
import inspect
import io
import re
import tokenize
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from mutants_patches import Slip
from peakfuzz.schedule import _suite

_CHANGES = {
    **{"+": ["-"], "-": ["+"], "*": ["+"], "/": ["*"], "//": ["*"], "%": ["*"], "|": ["&"], "&": ["|"]},
    **{"+=": ["-="], "-=": ["+="], "*=": ["+="], "/=": ["*="], "//=": ["*="], "|=": ["&="], "&=": ["|="]},
    **{"<": ["<=", ">"], "<=": ["<", ">="], ">": [">=", "<"], ">=": [">", "<="], "==": ["!="], "!=": ["=="]},
    **{"is": ["is not"], "in": ["not in"], "not": [""], "and": ["or"], "or": ["and"], "min": ["max"], "max": ["min"]},
}
# These only make text, so a change in them would cost a full run and teach nothing.
_REPORTING = re.compile(r"_format_and_log|_group_name|node_summary|export_graph_for_simulator")

# Where a whole compile decides on order and aliasing, by module. A module without names stands for all its functions.
_WHOLE_COMPILE = {
    "fx_passes.reinplace": "",
    "fx_passes.post_grad": "remove_noop_ops same_meta slice_noop slice_scatter_noop repeat_noop cat_noop",
    "scheduler": "Scheduler.compute_dependencies Scheduler.fusable_weak_dep BaseSchedulerNode.decide_inplace_update",
    "graph": "GraphLowering.mark_buffer_mutated GraphLowering.register_users_of",
    "ir": "MutationLayoutSHOULDREMOVE.realize_into StorageBox.realize StorageBox.mark_reuse",
    "lowering": "mutate_to",
}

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
        module = ".".join(Path(self.file).with_suffix("").parts).rpartition("._inductor.")[2]
        return Slip(module, self.function, self.old, self.new, self.line - 1, self.column).patch(str(self))


def all_mutants(suite: str) -> list[Mutant]:
    """For `schedule`, those of the methods and estimators, and of the functions that they use."""
    functions: dict[str, set[str]] = {}
    if suite == "compile":
        for module, names in _WHOLE_COMPILE.items():
            functions[inspect.getfile(importlib.import_module(f"torch._inductor.{module}"))] = set(names.split())
    else:
        for code in _suite.create().code_under_test():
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
        for name, function in _functions(ast.parse(self._text).body):
            if (names and name not in names) or _REPORTING.match(function.name):
                continue
            for node, statement in (pair for part in function.body for pair in _walk(part, part)):
                for start, end in self._gaps(node):
                    # Of the two words of `is not` and `not in`, changing `not` is enough.
                    tokens = [token for token in self._operators if start <= token.start < end]
                    for token in [token for token in tokens if token.string == "not"] or tokens:
                        lines = range(statement.lineno, self._end(node)[0] + 1)
                        for new in _CHANGES[token.string]:
                            yield Mutant(self._file, name, *token.start, token.string, new, lines)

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


def _functions(body: list[ast.stmt], prefix: str = "") -> Iterator[tuple[str, ast.FunctionDef]]:
    for statement in body:
        if isinstance(statement, ast.ClassDef):
            yield from _functions(statement.body, f"{prefix}{statement.name}.")
        elif isinstance(statement, ast.FunctionDef):
            yield prefix + statement.name, statement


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
