"""Internal: runs `--patch` files, and reports how often the cases used each thing that they changed."""

import contextlib
import importlib
import os
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from peakfuzz import _hooks
from peakfuzz._fixing.diffs import Changes, changed_defaults, changed_functions, read_patch
from peakfuzz._patching.changes import Setting, changes_made
from peakfuzz._patching.counting import Part, start_counting
from peakfuzz._suite import Json, Unavailable


class Patches:
    """Constructing this lays the diffs over PyTorch, so it comes before `import torch`."""

    def __init__(self, files: list[str]) -> None:
        self.files = [os.path.abspath(file) for file in files]
        self.sources: list[str] = []
        self.compiled: list[str] = []  # What the files are, and all that they compiled.
        self._changes: list[Changes | None] = []
        self._parts_of: dict[str, list[Part]] = {file: [] for file in files}
        self._parts: list[Part] = []
        self._of_diffs: list[Part] = []
        for path in self.files:
            with _blaming(path):
                source, changes = read_patch(path)
            self.sources.append(source)
            self._changes.append(changes)
        self._names = files

    def run(self) -> None:
        """Runs the Python files, in order, and starts to count."""
        for number, (file, changes) in enumerate(zip(self._names, self._changes, strict=True)):
            if changes is None:
                with changes_made() as made, _blaming(self.files[number]), _audited(self.compiled) as recoded:
                    self._run(number)
                parts = [part for name, change in made.items() for part in start_counting(name, change)]
                parts += _count_the_rest(recoded, parts)
            else:
                with _blaming(self.files[number]):
                    parts = _count_changes(changes)
                self._of_diffs += parts
            self._parts_of[file] += parts
            self._parts += parts

    @property
    def replaced(self) -> list[str]:
        """Names such as `comms.sink_waits`."""
        return [part.name for part in self._parts if part.is_function and part not in self._of_diffs]

    @property
    def code(self) -> list[CodeType]:
        return [code for part in self._parts for code in part.code]

    def reset_counts(self) -> None:
        for part in self._parts:
            part.uses = 0

    def report(self) -> Json:
        """The fields of a reply to `status`."""
        status: Json = {"patched": [{"name": part.name, "calls": part.uses} for part in self._parts]}
        if self._parts:
            status["counts"] = {"patches": {file: _uses(parts) for file, parts in self._parts_of.items() if parts}}
            status["not_tested"] = [_gap(part) for part in self._parts if not part.uses]
        return status

    def _run(self, number: int) -> None:
        module = ModuleType(f"peakfuzz_patch_{number}")
        module.__file__ = file = self.files[number]
        sys.modules[module.__name__] = module
        exec(compile(self.sources[number], file, "exec", dont_inherit=True), vars(module))


@contextlib.contextmanager
def _blaming(file: str) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
        where = f" at line {lines[-1]}" if lines else ""
        advice = f" Fix it until `{sys.executable} {file}` runs, or leave out --patch." * file.endswith(".py")
        raise Unavailable(f"the patch {file} failed{where}: {type(error).__name__}: {error}.{advice}") from error


@contextlib.contextmanager
def _audited(texts: list[str]) -> Iterator[list[Any]]:
    """Gives the functions that get new code, and adds to `texts` each source that is compiled.

    A patch often edits a function's source and runs that. A fix can then be fitted to the edited text.
    """
    is_noting, recoded = True, []

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if is_noting and event == "object.__setattr__" and arguments[1] == "__code__":
            recoded.append(arguments[0])
        # A module of PyTorch's that has no bytecode yet is compiled too, when a patch imports it.
        if is_noting and event == "compile" and isinstance(arguments[0], bytes) and not _is_file(*arguments):
            texts.append(arguments[0].decode(errors="replace"))

    sys.addaudithook(note)  # It cannot be removed.
    try:
        yield recoded
    finally:
        is_noting = False


def _is_file(source: bytes, name: Any) -> bool:
    return "/torch/" in str(name) and os.path.isfile(name) and Path(name).read_bytes() == source


def _count_the_rest(recoded: list[Any], counted: list[Part]) -> list[Part]:
    """No module names a closure, or a function behind a decorator."""
    seen = {id(code) for part in counted for code in part.code}
    left = {id(f.__code__): f for f in recoded if str(f.__module__).startswith("torch.") and id(f.__code__) not in seen}
    return [_counted(f"{f.__module__}.{f.__qualname__}", f.__code__) for f in left.values()]


def _counted(name: str, code: CodeType) -> Part:
    part = Part(name.removeprefix("torch._inductor."), is_function=True, code=[code])
    _hooks.on_call(code, part.add_use)
    return part


def _count_changes(changes: Changes) -> list[Part]:
    """A changed default counts by its reads. Nothing tells whether a changed table was used."""
    parts = [_counted(name, code) for name, code in changed_functions(changes)]
    for name, key in changed_defaults(changes):
        config = importlib.import_module(name)
        if key in getattr(config, "_config", ()):
            parts += start_counting(f"{name}.{key}", Setting(config, key, getattr(config, key), []))
    return parts or [Part(name, is_function=False) for name, (old, new) in changes.items() if old != new]


def _uses(parts: list[Part]) -> int:
    """A patch that installs functions is tested only by calls of them, whatever it sets besides."""
    return sum(part.uses for part in [part for part in parts if part.is_function] or parts)


def _gap(part: Part) -> Json:
    why = "a patch installs it, but no case called it" if part.is_function else "a patch sets it, but no case read it"
    return {"what": part.name, "why": why}
