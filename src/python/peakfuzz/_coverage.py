"""Internal: branch and line coverage of the code under test, by `sys.monitoring`."""

import collections
import dis
import linecache
import os
import zlib
from collections.abc import Iterator, Sequence
from types import CodeType
from typing import Any, NamedTuple

from peakfuzz._hooks import claim_tool, monitoring, nested_code
from peakfuzz._suite import Json

# These belong to the loop or the test before them, so they don't tell where a branch leads.
_PLUMBING = {"END_FOR", "POP_TOP", "POP_ITER", "NOT_TAKEN", "EXTENDED_ARG", "NOP"}
# Once a test has gone each way in this many requests, it no longer guides the search and is no longer watched.
_COMMON = 16


class _Branch(NamedTuple):
    number: int  # The same in every process that runs the same PyTorch on the same Python.
    code: CodeType
    line: int
    to: int


class _Fork(NamedTuple):
    """A conditional jump, with both of its ways."""

    target: int
    jump: _Branch
    fall: _Branch


class Coverage:
    AVAILABLE = monitoring is not None

    def __init__(self, functions: Sequence[CodeType]) -> None:
        self._code = {id(code): code for function in functions for code in nested_code(function)}
        self._forks: dict[tuple[int, int], _Fork] = {}
        self._tool: int | None = None
        self._on = False
        self._recent: set[tuple[int, int, int]] = set()
        self._requests_through: collections.Counter[int] = collections.Counter()
        self._common: set[tuple[int, int]] = set()
        self._lines_reached: set[tuple[int, int]] = set()

    def switch(self, on: bool) -> None:
        """Instrumenting is slow, so it stays as it is between requests that agree."""
        if on == self._on or not self.AVAILABLE:
            return
        self._on = on
        self._prepare()
        events = monitoring.events.BRANCH | monitoring.events.LINE if on else 0
        for code in self._code.values():
            monitoring.set_local_events(self._tool, code, events)

    def take(self) -> list[int]:
        """The branches taken since the last call, except those that have become common."""
        numbers, counts = set(), self._requests_through
        for key, source, destination in self._recent:
            if fork := self._forks.get((key, source)):
                # A finished loop lands a little past its nominal target.
                jumped = destination >= fork.target if fork.target > source else destination <= source
                numbers.add((fork.jump if jumped else fork.fall).number)
                if counts[fork.jump.number] >= _COMMON and counts[fork.fall.number] >= _COMMON:
                    self._common.add((key, source))
        self._recent.clear()
        counts.update(numbers)
        return sorted(numbers)

    def report(self) -> list[Json]:
        if not self.AVAILABLE:
            return []
        self._prepare()
        rows: dict[tuple[str, int, str, int], bool] = {}

        def add(code: CodeType, line: int, to: int, reached: bool) -> None:
            key = (code.co_filename, line, _function(code), to)
            rows[key] = rows.get(key, False) or reached

        for key, code in self._code.items():
            for line in _lines(code):
                add(code, line, 0, (key, line) in self._lines_reached)
        for fork in self._forks.values():
            for branch in (fork.jump, fork.fall):
                add(branch.code, branch.line, branch.to, branch.number in self._requests_through)
        return [
            {
                "file": os.path.basename(file),
                "function": function,
                "line": line,
                **({"to": to} if to else {}),
                "reached": reached,
                "source": linecache.getline(file, line).strip(),
            }
            for (file, line, function, to), reached in sorted(rows.items())
        ]

    def _prepare(self) -> None:
        if self._tool is not None:
            return
        self._forks = {(key, at): fork for key, code in self._code.items() for at, fork in _forks(code)}
        remember, common = self._recent.add, self._common

        def on_branch(code: CodeType, source: int, destination: int) -> Any:
            if (id(code), source) in common:
                return monitoring.DISABLE
            remember((id(code), source, destination))
            return None

        def on_line(code: CodeType, line: int) -> Any:
            self._lines_reached.add((id(code), line))
            return monitoring.DISABLE  # Only the first visit of a line is ever reported.

        self._tool = claim_tool("peakfuzz coverage")
        monitoring.register_callback(self._tool, monitoring.events.BRANCH, on_branch)
        monitoring.register_callback(self._tool, monitoring.events.LINE, on_line)


def _function(code: CodeType) -> str:
    return str(getattr(code, "co_qualname", code.co_name)).replace(".<locals>", "")


def _line_of(instruction: Any) -> int:
    return instruction.positions.lineno or 0


def _lines(code: CodeType) -> set[int]:
    """The lines that can fire an event. What comes before RESUME cannot."""
    instructions = list(dis.get_instructions(code))
    start = next(i for i, instruction in enumerate(instructions) if instruction.opname == "RESUME")
    return {_line_of(instruction) for instruction in instructions[start + 1 :]} - {0}


def _forks(code: CodeType) -> Iterator[tuple[int, _Fork]]:
    instructions = list(dis.get_instructions(code))
    index = {instruction.offset: i for i, instruction in enumerate(instructions)}
    place = f"{os.path.basename(code.co_filename)}:{_function(code)}:{code.co_firstlineno}"

    def branch(source: dis.Instruction, landing: int) -> _Branch:
        label = f"{place}:{source.offset}:{landing}"
        while landing + 1 < len(instructions) and instructions[landing].opname in _PLUMBING:
            landing += 1
        if instructions[landing].opname.startswith("JUMP"):
            landing = index[instructions[landing].argval]
        line = _line_of(source) or code.co_firstlineno
        return _Branch(zlib.crc32(label.encode()) >> 1, code, line, _line_of(instructions[landing]) or line)

    for i, instruction in enumerate(instructions):
        if instruction.opname == "FOR_ITER" or instruction.opname.startswith("POP_JUMP_IF"):
            target = instruction.argval
            yield instruction.offset, _Fork(target, branch(instruction, index[target]), branch(instruction, i + 1))
