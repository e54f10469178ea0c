"""Makes Python import PyTorch as a diff would leave it, and changes no file. It must run before `import torch`."""

import importlib.machinery
import importlib.util
import linecache
import os
import re
import sys
from typing import Any

Hunk = tuple[int, list[str], list[str]]  # Its line, and the lines before and after it.


def hunks_by_file(diff: str) -> dict[str, list[Hunk]]:
    files: dict[str, list[Hunk]] = {}
    lines, old, path = iter(diff.split("\n")), "", ""
    for line in lines:
        if line.startswith(("--- ", "+++ ")):
            old, path = path, line[4:].partition("\t")[0].strip()
        elif heading := re.match(r"@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@", line):
            before: list[str] = []
            after: list[str] = []
            while len(before) < int(heading[2] or 1) or len(after) < int(heading[3] or 1):
                row = next(lines, "?")
                if row[:1] not in " +-\\":
                    raise ValueError(f"the hunk at line {heading[1]} of {path} is cut short")
                before += [row[1:]] * (row[:1] in " -")
                after += [row[1:]] * (row[:1] in " +")
            named = old if path == "/dev/null" else path
            inside = re.search(
                r"^(?:[ab]/)?(torch/.*)|(?:site|dist)-packages/(torch/.*)|^(?:[ab]/)?(_[a-z_]+/.*)", named
            )
            key = (inside[1] or inside[2] or f"torch/{inside[3]}") if inside else re.sub("^[ab]/", "", named)
            files.setdefault(key, []).append((int(heading[1]) - bool(before), before, after))
    return files


def patched(text: str, hunks: list[Hunk], path: str) -> str:
    """A hunk goes to the nearest place that has its lines."""
    lines, shift = text.split("\n"), 0
    for line, before, after in hunks:
        places = [at for at in range(len(lines) - len(before) + 1) if lines[at : at + len(before)] == before]
        if not places:
            raise ValueError(f"the hunk at line {line + 1} of {path} does not fit this PyTorch")
        at = min((abs(place - line - shift), place) for place in places)[1]
        lines[at : at + len(before)] = after
        shift = at - line + len(after) - len(before)
    return "\n".join(lines)


class Overlay:
    """Finds and loads the modules that a diff changes."""

    def __init__(self) -> None:
        self.diffs: list[str] = []
        self.modules: dict[str, tuple[str, str]] = {}  # The file and the source of each.
        self.codes: dict[str, Any] = {}

    def find_spec(self, name: str, _path: Any = None, _target: Any = None) -> Any:
        if name not in self.modules:
            return None
        return importlib.util.spec_from_file_location(name, self.modules[name][0], loader=self)  # type: ignore[arg-type]

    def is_package(self, name: str) -> bool:
        return self.modules[name][0].endswith("__init__.py")

    def get_source(self, name: str) -> str:
        return self.modules[name][1]

    def get_code(self, name: str) -> Any:
        if name not in self.codes:
            self.codes[name] = compile(self.get_source(name), self.modules[name][0], "exec", dont_inherit=True)
        return self.codes[name]

    def create_module(self, _spec: Any) -> None:
        return None

    def exec_module(self, module: Any) -> None:
        exec(self.get_code(module.__name__), vars(module))


def current() -> Any:
    """Each script has a class of its own, so it is known by its name."""
    return next((finder for finder in sys.meta_path if type(finder).__name__ == "Overlay"), None) or Overlay()


def install(diff: str) -> dict[str, tuple[str, str]]:
    """Returns the source of each module before and after. Files outside the package, such as tests, are passed over."""
    overlay = current()
    if diff in overlay.diffs:
        return {}
    spec: Any = importlib.machinery.PathFinder.find_spec("torch") or importlib.util.find_spec("torch")
    if spec is None or "torch" in sys.modules:
        raise ValueError("torch must be installed, and not yet imported")
    changes = {}
    for path, hunks in hunks_by_file(diff).items():
        if path.startswith(("torch/", "aten/", "c10/")) and not path.endswith((".py", ".pyi", ".md", ".rst")):
            raise ValueError(f"{path} is no Python file, so it cannot be laid over; install it, and give --python")
        if not (path.startswith("torch/") and path.endswith(".py")) or ".." in path.split("/"):
            continue
        name = path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        file = os.path.join(os.path.dirname(os.path.dirname(spec.origin)), path)
        old = "".join(linecache.getlines(file))
        new = patched(old, hunks, path)
        overlay.modules[name], changes[name] = (file, new), (old, new)
        # Without a time, the entry is never checked against the file.
        linecache.cache[file] = len(new), None, new.splitlines(keepends=True), file
    overlay.diffs.append(diff)
    sys.meta_path[:] = [overlay, *(finder for finder in sys.meta_path if finder is not overlay)]
    return changes
