"""Internal: the bugs of corpus/bugs that one suite can show, and their fixes."""

import __future__

import contextlib
import functools
import json
import re
from collections.abc import Sequence
from pathlib import Path

from peakfuzz._fixing.editing import Fixer, Misfit, Source, module_source
from peakfuzz._suite import Json

# A fork inherits it, and so can put the same fixes in force.
current: "Catalogue | None" = None


class Catalogue:
    def __init__(self, folder: str, suite: str, patches: Sequence[str] = ()) -> None:
        """`patches` are the sources that patches ran."""
        self._folder, self._suite, self._patches = Path(folder), suite, patches
        self.in_force: list[str] = []

    @functools.cached_property
    def bugs(self) -> dict[str, Json]:
        every = {path.parent.name: json.loads(path.read_bytes()) for path in sorted(self._folder.glob("*/bug.json"))}
        return {name: bug for name, bug in every.items() if self._may_show(bug)}

    def _may_show(self, bug: Json) -> bool:
        """A whole compile also runs the passes of the other suites, and may crash in them."""
        is_own = any(sign["suite"] == self._suite for sign in bug["causes"])
        return is_own or (self._suite == "compile" and bug["harm"] == "crash")

    @functools.cached_property
    def fixer(self) -> Fixer:
        texts, sources = self._texts(list(self.bugs)), []
        names = re.findall(r"(?m)^function (?:\w+\.)?(\w+)", "".join(texts.values()))
        for text in dict.fromkeys(self._patches):
            # A patch may have compiled it under the flags of the module that it changes.
            for flags in (0, __future__.annotations.compiler_flag) if any(f"def {n}(" in text for n in names) else ():
                with contextlib.suppress(SyntaxError):
                    sources.append(Source(text, compile(text, "<patch>", "exec", flags, dont_inherit=True)))
        return Fixer(texts, self._shared(), sources)

    def use(self, names: list[str]) -> bool:
        """Puts just these fixes in force. Returns whether that changed anything."""
        if names == self.in_force:
            return False
        self.fixer.apply(names)
        self.in_force = names
        return True

    def fixes_for(self, version: str) -> list[str]:
        """Those that fit, and mend the nearest tested release on either side. Others may fit and still raise."""
        tested = sorted({r for bug in self.bugs.values() for r in bug.get("fix_releases", ())}, key=_major_and_minor)
        own = _major_and_minor(version)
        nearest = {*[r for r in tested if _major_and_minor(r) <= own][-1:]}
        nearest |= {*[r for r in tested if _major_and_minor(r) >= own][:1]}
        return [name for name in self.fixer.fixes if nearest & set(self.bugs[name].get("fix_releases", ()))]

    def fit(self) -> Json:
        sources = {name: place for name, bug in self.bugs.items() if (place := _place_of(bug["function"]))}
        return {"fitting": list(self.fixer.fixes), "misfits": self.fixer.misfits, "sources": sources}

    def diff(self, names: list[str]) -> str:
        self.use([])
        return Fixer(self._texts(names), self._shared()).diff(names)

    def _shared(self) -> str:
        return (self._folder / "helpers.txt").read_text(encoding="utf-8")

    def _texts(self, names: list[str]) -> dict[str, str]:
        paths = {name: self._folder / name / "fix.txt" for name in sorted(names)}
        return {name: path.read_text(encoding="utf-8") for name, path in paths.items() if path.exists()}


def in_force() -> list[str]:
    return current.in_force if current else []


def use(names: list[str]) -> bool:
    return current is not None and current.use(names)


def _major_and_minor(version: str) -> list[int]:
    return list(map(int, re.findall(r"\d+", version)[:2]))


def _place_of(function: str) -> Json | None:
    module, _, name = function.partition(":")
    with contextlib.suppress(Misfit):
        source, at = module_source(module), 0
        for part in name.split("."):
            found = re.compile(rf"(?m)^ *(def|class) {re.escape(part)}\b").search(source.text, at)
            if found is None:
                return None
            at = found.start()
        return {"file": source.code.co_filename, "line": source.text.count("\n", 0, at) + 1}
    return None
