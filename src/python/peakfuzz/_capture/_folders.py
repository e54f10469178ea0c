"""Internal: where a capture's files go. Processes share a capture without locks, since `mkdir` has one winner."""

import itertools
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

PRE_FUSION, POST_FUSION, COMPILE = "pre_fusion.json", "post_fusion.json", "compile.json"
FX_GRAPH, FX_TEXT, OUTPUT_CODE = "fx_graph.json", "fx_graph.txt", "output_code.py"
SIGNATURE = "signature.txt"


class Folders:
    def __init__(self, root: Path) -> None:
        self.root = root.absolute()  # The script may change its directory.
        self.made: list[Path] = []
        self._of_rank: dict[int, Path] = {}

    def new(self, rank: int, phase: str) -> Path:
        """A folder for one graph. A rank that the capture already has goes to run-2, run-3 and so on."""
        if rank not in self._of_rank:
            runs = (self.root / f"run-{number}" if number > 1 else self.root for number in itertools.count(1))
            self._of_rank[rank] = _make_first(run / f"rank{rank}" for run in runs)
        home = self._of_rank[rank]
        numbers = itertools.count(len(os.listdir(home)))
        self.made.append(_make_first(home / f"{number:03}-{phase}" for number in numbers))
        return self.made[-1]


def saved_graph(folder: Path) -> Path:
    """The first release saved a pickle."""
    old = folder / "fx_graph.pickle"
    return old if old.exists() and not (folder / FX_GRAPH).exists() else folder / FX_GRAPH


def _make_first(candidates: Iterable[Path]) -> Path:
    for folder in candidates:
        folder.parent.mkdir(parents=True, exist_ok=True)
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        return folder
    raise AssertionError("the candidates never end")


def write(path: Path, content: str | bytes) -> None:
    """Afterwards the file is whole or unchanged."""
    staged = path.with_name(f".staging-{path.name}")
    try:
        # A path that is not UTF-8 reaches us with lone surrogates, which no JSON reader takes.
        staged.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
        staged.replace(path)
    finally:
        staged.unlink(missing_ok=True)


def write_json(path: Path, document: dict[str, Any]) -> None:
    write(path, json_text(document))


def json_text(document: dict[str, Any]) -> str:
    """With one line for each member, and for each object in a list."""

    def line(value: Any) -> str:
        return json.dumps(value, ensure_ascii=False, allow_nan=False)

    def member(value: Any) -> str:
        if isinstance(value, list) and value and isinstance(value[0], dict):
            return "[\n  " + ",\n  ".join(map(line, value)) + "]"
        return line(value)

    return "{" + ",\n ".join(f"{line(key)}: {member(value)}" for key, value in document.items()) + "}\n"
