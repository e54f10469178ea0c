"""Makes docs/figures.md of benchmarks/figures.json.

That file has an `introduction` and `sections`. A section has a `title`, a `method`, a table of `columns` and `rows`,
and perhaps `notes`. The introduction, a method and the notes are lists of paragraphs.
"""

import json
import textwrap
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SOURCE = "benchmarks/figures.json"
HEADING = f"# Figures\n\n<!-- tools/regenerate writes this page. Edit {SOURCE} instead. -->"


@dataclass(frozen=True)
class Section:
    title: str
    method: list[str]
    columns: list[str]
    rows: list[list[str]]
    notes: list[str] = field(default_factory=list)

    def blocks(self) -> list[str]:
        return [f"## {self.title}", *map(_paragraph, self.method), self._table(), *map(_paragraph, self.notes)]

    def _table(self) -> str:
        for row in self.rows:
            if len(row) != len(self.columns):
                raise ValueError(f"{SOURCE}: in {self.title!r}, the row {row} needs {len(self.columns)} cells")
        return "\n".join([_line(self.columns), "|" + "---|" * len(self.columns), *map(_line, self.rows)])


def _line(cells: list[str]) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _paragraph(text: str) -> str:
    return textwrap.fill(text, width=120, break_long_words=False, break_on_hyphens=False)


def pages() -> dict[str, str]:
    """The text of each page, by its path in the repository."""
    figures = json.loads((ROOT / SOURCE).read_text(encoding="utf-8"))
    blocks = [HEADING, *map(_paragraph, figures["introduction"])]
    for section in figures["sections"]:
        blocks += Section(**section).blocks()
    return {"docs/figures.md": "\n\n".join(blocks) + "\n"}
