"""Internal: runs `--patch` files, and reports how often the cases used each thing that they changed."""

import os
import sys
import tokenize
import traceback
from types import CodeType, ModuleType

from peakfuzz._patching.changes import changes_made
from peakfuzz._patching.counting import Part, start_counting
from peakfuzz._suite import Json, Unavailable


class Patches:
    """Constructing this runs the files, in order."""

    def __init__(self, files: list[str]) -> None:
        self.files = [os.path.abspath(file) for file in files]
        self.sources: list[str] = []
        self._parts_of: dict[str, list[Part]] = {file: [] for file in files}
        for file, path in zip(files, self.files, strict=True):
            with changes_made() as changes:
                self._run(path)
            self._parts_of[file] += [part for name, change in changes.items() for part in start_counting(name, change)]
        self._parts = [part for parts in self._parts_of.values() for part in parts]

    @property
    def replaced(self) -> list[str]:
        """Names such as `comms.sink_waits`."""
        return [part.name for part in self._parts if part.is_function]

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

    def _run(self, file: str) -> None:
        module = ModuleType(f"peakfuzz_patch_{len(self.sources)}")
        module.__file__ = file
        sys.modules[module.__name__] = module
        try:
            with tokenize.open(file) as text:
                self.sources.append(text.read())
            exec(compile(self.sources[-1], file, "exec", dont_inherit=True), vars(module))
        except (Exception, SystemExit) as error:
            lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
            where = f" at line {lines[-1]}" if lines else ""
            raise Unavailable(
                f"the patch {file} failed{where}: {type(error).__name__}: {error}. "
                f"Fix it until `{sys.executable} {file}` runs, or leave out --patch."
            ) from error


def _uses(parts: list[Part]) -> int:
    """A patch that installs functions is tested only by calls of them, whatever it sets besides."""
    return sum(part.uses for part in [part for part in parts if part.is_function] or parts)


def _gap(part: Part) -> Json:
    why = "a patch installs it, but no case called it" if part.is_function else "a patch sets it, but no case read it"
    return {"what": part.name, "why": why}
