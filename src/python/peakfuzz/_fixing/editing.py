"""Applies fixes to the PyTorch of this process, and changes no file.

A fix edits the source of a few functions. Those are compiled again, and get their new code in place, so that every
table and module that holds one runs the fix. The text of a fix is a list of steps, each with its code indented below:

    module NAME, function NAME    where the next edits go; a method is Class.name
    before, after or replace ...  the statement that begins with these words
    change ...                    these very characters
    start                         the function's first statement
    helper                        a new definition for the module
    or                            the same fix for other releases follows

Where the words occur several times, `before[2]` means the second. Code may also use a helper of another variant, or
one that several fixes share. The module then gets that too.
"""

import __future__

import ast
import collections
import dataclasses
import difflib
import functools
import gc
import hashlib
import importlib
import re
import textwrap
import warnings
from collections.abc import Iterable, Iterator, Sequence
from types import CodeType, FunctionType
from typing import Any


class Misfit(Exception):
    """The fix is for other code than this. The message says what differs."""


@dataclasses.dataclass(frozen=True)
class Edit:
    start: int
    end: int
    text: str


@dataclasses.dataclass(eq=False)
class Source:
    text: str
    code: CodeType

    @functools.cached_property
    def tree(self) -> ast.Module:
        return ast.parse(self.text)

    @functools.cached_property
    def offsets(self) -> list[int]:
        """Where each line starts, by its number."""
        return [0, 0, *(end.end() for end in re.finditer("\n", self.text))]

    def span(self, node: Any) -> tuple[int, int]:
        first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
        return self.offsets[first], self.offsets[min(node.end_lineno + 1, len(self.offsets) - 1)]

    def edited(self, edits: Iterable[Edit], start: int = 0, end: int | None = None) -> str:
        parts = []
        for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
            if edit.start < start:
                raise Misfit("two edits overlap")
            parts += [self.text[start : edit.start], edit.text]
            start = edit.end
        return "".join([*parts, self.text[start:end]])


@functools.cache
def module_source(name: str) -> Source:
    try:
        loader: Any = importlib.import_module(name).__loader__
    except ImportError:
        raise Misfit(f"there is no module {name}") from None
    return Source(loader.get_source(name), loader.get_code(name))


def nested(code: CodeType, path: tuple[tuple[str, int], ...] = ()) -> Iterator[tuple[Any, CodeType]]:
    """The code and all that it defines, each with a key that an edit elsewhere leaves as it is."""
    yield path, code
    seen: collections.Counter[str] = collections.Counter()
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            seen[inner.co_name] += 1
            yield from nested(inner, (*path, (inner.co_name, seen[inner.co_name])))


def definitions(source: Source, name: str, anywhere: bool = False) -> list[tuple[Any, Any]]:
    """Each function of that name, with the top-level statement that holds it. The last comes first."""
    owner, _, own = name.rpartition(".")
    found = []
    for top in source.tree.body:
        is_owner = isinstance(top, ast.ClassDef) and top.name == owner
        for node in ast.walk(top) if anywhere else top.body if is_owner else [] if owner else [top]:  # type: ignore[attr-defined]
            if isinstance(node, ast.FunctionDef) and node.name == own:
                found.append((node, top))
    return found[::-1]


class Function:
    """A definition, and the live functions that were made from it or from those nested in it."""

    def __init__(self, source: Source, node: Any, top: Any, live: Sequence[FunctionType]) -> None:
        self.source, self._node, self.top = source, node, top
        self._code = self._own_code(source.code)
        keys = {code: key for key, code in nested(self._code)}
        names = {code.co_name for code in keys}
        alike = (function for function in live if function.__code__.co_name in names)
        self.holders = [(f, f.__code__, keys[f.__code__]) for f in alike if f.__code__ in keys]
        self._compiled: dict[tuple[Edit, ...], dict[Any, CodeType]] = {}

    def edit(self, step: str, anchor: str, code: str, occurrence: int) -> Edit:
        source, (start, end) = self.source, self.source.span(self._node)
        places: list[Any]
        if step == "change":
            places = [start + found.start() for found in re.finditer(re.escape(anchor), source.text[start:end])]
        elif step == "start":
            places = [self._node.body[ast.get_docstring(self._node) is not None]]
        else:
            statements = [node for node in ast.walk(self._node) if isinstance(node, ast.stmt)]
            words = {node: " ".join(source.text[slice(*source.span(node))].split()) for node in statements}
            places = sorted((node for node in statements if words[node].startswith(anchor)), key=source.span)
        if len(places) < occurrence or (not occurrence and len(places) != 1):
            raise Misfit(f"{self._node.name} has `{anchor}` {len(places)} times")
        place = places[occurrence - 1]
        if step == "change":
            indent = re.match(" *", source.text[source.text.rfind("\n", 0, place) + 1 :])
            return Edit(place, place + len(anchor), textwrap.indent(code, indent[0] if indent else "").strip())
        start, end = source.span(place)
        while step != "replace" and (above := source.text.rfind("\n", 0, start - 1) + 1) < start:
            if not source.text[above:start].lstrip().startswith("#"):
                break
            start = above  # A comment stays with its statement.
        text = textwrap.indent(code, " " * place.col_offset)
        return Edit(end if step == "after" else start, end if step in ("after", "replace") else start, text)

    def compiled(self, edits: tuple[Edit, ...]) -> dict[Any, CodeType]:
        if edits not in self._compiled:
            is_method = isinstance(self.top, ast.ClassDef) and self._node in self.top.body
            start, end = self.source.span(self._node if is_method else self.top)
            heading = f"class {self.top.name}:\n" if is_method else ""
            text = "\n" * (self.source.text.count("\n", 0, start) - is_method) + heading
            flags = self._code.co_flags & __future__.annotations.compiler_flag
            text += self.source.edited(edits, start, end)
            codes = dict(nested(self._own_code(compile(text, self._code.co_filename, "exec", flags, True))))
            for _, old, key in self.holders:
                if key not in codes or codes[key].co_freevars != old.co_freevars:
                    raise Misfit(f"the closure {old.co_name} already exists, and would need other variables")
            self._compiled[edits] = codes
        return self._compiled[edits]

    def install(self, edits: tuple[Edit, ...]) -> None:
        for function, old, key in self.holders:
            function.__code__ = self.compiled(edits)[key] if edits else old

    def _own_code(self, whole: CodeType) -> CodeType:
        line = self.source.offsets.index(self.source.span(self._node)[0], 1)
        return next(code for _, code in nested(whole) if (code.co_name, code.co_firstlineno) == (self._node.name, line))


@dataclasses.dataclass
class Fix:
    edits: list[tuple[Function, Edit]] = dataclasses.field(default_factory=list)
    helpers: list[tuple[str, Function, str]] = dataclasses.field(default_factory=list)  # With their modules.


# Its word, the occurrence that it means or 0, its anchor and its code.
Step = tuple[str, int, str, str]


def steps_of(text: str) -> list[Step]:
    found = re.findall(r"(?m)^([a-z]+)(?:\[(\d+)\])? ?(.*)\n((?:(?: .*)?\n)*)", text)
    return [(word, int(n or 0), rest, textwrap.dedent(code).rstrip("\n") + "\n") for word, n, rest, code in found]


def helpers_in(text: str) -> dict[str, str]:
    """Their code, by each name that it defines. Of two with one name, the first counts."""
    codes = [code for word, _, _, code in steps_of(text) if word == "helper"]
    return {name: code for code in codes[::-1] for name in re.findall(r"(?m)^(?:def |class )?(\w+) ?[(:=]", code)}


def helpers_for(code: str, helpers: dict[str, str], seen: set[str]) -> Iterator[str]:
    """Those that the code names, directly or through another. Each follows the ones that it needs."""
    for word in re.findall(r"(?<![.\w])\w+", code):
        if (helper := helpers.get(word)) and helper not in seen:
            seen.add(helper)
            yield from helpers_for(helper, helpers, seen)
            yield helper


class Fixer:
    """`patches` are the sources of what has replaced parts of PyTorch. A fix also fits a copy of its function there."""

    def __init__(self, texts: dict[str, str], shared: str, patches: Sequence[Source] = ()) -> None:
        self.fixes: dict[str, Fix] = {}
        self.misfits: dict[str, str] = {}
        self._patches, self._functions = patches, dict[Any, Function]()
        for name in {name for text in texts.values() for name in re.findall(r"(?m)^module (.*)", text)}:
            try:
                module_source(name)
            except Misfit:
                continue
        was_frozen = gc.get_freeze_count() > 0
        gc.unfreeze()  # Frozen objects are not listed.
        gc.collect()  # The closures of calls that have ended would count as live.
        self._live = [value for value in gc.get_objects() if type(value) is FunctionType]
        if was_frozen:
            gc.freeze()
        for name, text in texts.items():
            for variant in text.split("\nor\n"):
                try:
                    helpers = helpers_in("\n".join([variant, text, shared]))
                    self.fixes[name] = self._fitted(steps_of(variant + "\n"), helpers)
                    self.misfits.pop(name, None)
                    break
                except Misfit as why:
                    self.misfits.setdefault(name, str(why))
        self._live = []

    def apply(self, names: Iterable[str]) -> None:
        """Afterwards, just these fixes are in force."""
        chosen = [fix for name, fix in self.fixes.items() if name in names]
        for module, _, code in (helper for fix in chosen for helper in fix.helpers):
            define(module, code)
        for function in self._functions.values():
            function.install(tuple(dict.fromkeys(e for fix in chosen for f, e in fix.edits if f is function)))

    def diff(self, names: Iterable[str]) -> str:
        """For `patch -p1`, in the folder that holds `torch`."""
        edits: dict[Source, dict[Edit, None]] = collections.defaultdict(dict)
        starts: dict[tuple[Source, str], int] = {}
        for fix in (fix for name, fix in self.fixes.items() if name in names):
            for function, edit in fix.edits:
                edits[function.source][edit] = None
            for _, function, code in fix.helpers:
                start = starts.setdefault((function.source, code), function.source.span(function.top)[0])
                edits[function.source][Edit(start, start, code + "\n\n")] = None
        lines: list[str] = []
        for source in sorted(edits, key=lambda source: source.code.co_filename):
            path = "torch/" + source.code.co_filename.rpartition("/torch/")[2]
            old, new = (text.splitlines(keepends=True) for text in (source.text, source.edited(edits[source])))
            lines += difflib.unified_diff(old, new, f"a/{path}", f"b/{path}")
        return "".join(lines)

    def _fitted(self, steps: list[Step], helpers: dict[str, str]) -> Fix:
        fix, module = Fix(), ""
        for at, (word, _, name, _) in enumerate(steps):
            module = name if word == "module" else module
            if word == "function":
                end = next((i for i, step in enumerate(steps) if i > at and step[0] in ("module", "function")), None)
                self._fit_function(fix, module, name, steps[at + 1 : end], helpers)
        return fix

    def _fit_function(self, fix: Fix, module: str, name: str, steps: list[Step], helpers: dict[str, str]) -> None:
        why = Misfit(f"{module} has no {name}")
        for source in (*self._patches[::-1], module_source(module)):
            for node, top in definitions(source, name, anywhere=source in self._patches)[:1]:
                if node not in self._functions:
                    self._functions[node] = Function(source, node, top, self._live)
                function = self._functions[node]
                try:
                    if not function.holders:
                        raise Misfit(f"something has replaced {name}")
                    edits = [function.edit(word, text, code, n) for word, n, text, code in steps if word != "helper"]
                    function.compiled(tuple(edits))
                except Misfit as error:
                    why = error
                    continue
                fix.edits += [(function, edit) for edit in edits]
                named = helpers_for("".join(code for _, _, _, code in steps), helpers, set())
                fix.helpers += [(module, function, code) for code in named]
                return
        raise why


@functools.cache
def define(module: str, code: str) -> None:
    """Only once, so that a class stays the same one."""
    file, flags = module_source(module).code.co_filename, __future__.annotations.compiler_flag
    exec(compile(code, file, "exec", flags, True), vars(importlib.import_module(module)))


def mend(texts: dict[str, str], shared: str, version: str) -> list[str]:
    """Applies the fixes that were tried on that version of PyTorch. Returns the names of those that fit."""
    torch = importlib.import_module("torch")
    if torch.__version__.partition("+")[0] != version.partition("+")[0]:
        advice = "Run `peakfuzz fix` again."
        warnings.warn(f"The fixes for PyTorch {version} are not applied to {torch.__version__}. {advice}", stacklevel=2)
        return []
    importlib.import_module("torch._inductor.compile_fx")
    fixer = Fixer(texts, shared)
    for name, why in fixer.misfits.items():
        warnings.warn(f"The fix {name} does not fit this PyTorch, and is not applied: {why}.", stacklevel=2)
    fixer.apply(fixer.fixes)
    # Inductor's caches know PyTorch by its files, and would otherwise serve what it compiled without the fixes.
    # The setting `cache_key_tag` would hold in this thread only.
    torch_key = importlib.import_module("torch._inductor.codecache").torch_key
    key = hashlib.sha256(torch_key() + "".join([shared, *(texts[name] for name in fixer.fixes)]).encode()).digest()
    torch_key.clear()
    torch_key.set(key)
    return list(fixer.fixes)
