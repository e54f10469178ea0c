"""Internal: runs `--patch` files, finds what they replaced in Inductor, and counts its calls."""

import dataclasses
import functools
import os
import sys
import tokenize
import traceback
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

from peakfuzz import _hooks
from peakfuzz._suite import Json, Unavailable

_ROOT = "torch._inductor."


@dataclasses.dataclass
class _Slot:
    """An attribute of a module or a class."""

    owner: Any
    attribute: str
    value: Any
    code: list[CodeType]


@dataclasses.dataclass
class _Counter:
    calls: int = 0

    def add(self) -> None:
        self.calls += 1


class Patches:
    """Constructing this runs the files, in order."""

    def __init__(self, files: list[str]) -> None:
        self.files = [os.path.abspath(file) for file in files]
        self.sources: list[str] = []
        self._functions: dict[str, _Slot] = {}
        self._values: list[str] = []
        self._counters: dict[str, _Counter] = {}
        if files:
            slots, settings = _slots(), _settings()
            for file in self.files:
                self._run(file)
            self._compare(slots, settings)
            self._start_counting()

    @property
    def replaced(self) -> list[str]:
        """Names such as `comms.sink_waits`."""
        return list(self._functions)

    @property
    def code(self) -> list[CodeType]:
        return [code for slot in self._functions.values() for code in slot.code]

    def reset_counts(self) -> None:
        for counter in self._counters.values():
            counter.calls = 0

    def report(self, cases: int) -> list[Json]:
        if self._functions:
            return [{"name": name, "calls": counter.calls} for name, counter in self._counters.items()]
        # A changed setting is never called, so it counts as reached by every case.
        return [{"name": name, "calls": cases} for name in self._values]

    def _start_counting(self) -> None:
        for name, slot in self._functions.items():
            counter = self._counters[name] = _Counter()
            for code in slot.code:
                _hooks.on_call(code, counter.add)
            if not slot.code and not isinstance(slot.value, type):
                setattr(slot.owner, slot.attribute, _counted(slot.value, counter))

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

    def _compare(self, slots: dict[str, _Slot], settings: dict[str, Any]) -> None:
        for name, slot in _slots().items():
            old = slots.get(name)
            if old is None:
                # A new name replaces something only if it overrides a method, or the patch imported its module.
                is_class = isinstance(slot.owner, type)
                overrides = is_class and any(slot.attribute in vars(base) for base in slot.owner.__mro__[1:])
                holder = name.rpartition(".")[0]
                known = holder in slots or f"{holder}.__name__" in slots
                if known and overrides and slot.code and slots[holder].value is slot.owner:
                    self._functions[name] = slot
                elif not known and any(code.co_filename in self.files for code in slot.code):
                    self._functions[name] = slot
            elif old.owner is not slot.owner:
                continue  # The whole class was replaced, and counts as one.
            elif old.value is not slot.value:
                if slot.code or callable(slot.value):
                    self._functions[name] = slot
                elif isinstance(slot.value, (bool, int, float, str)) and old.value != slot.value:
                    self._values.append(name)
            elif _code_changed(old, slot) and _is_defined_there(slot):
                self._functions[name] = slot
        for slot in self._functions.values():
            if isinstance(slot.value, type):
                slot.code = [code for member in vars(slot.value).values() for code in _code_of(member)]
        self._values += [name for name, value in _settings().items() if settings.get(name, value) != value]


def _code_changed(old: _Slot, new: _Slot) -> bool:
    return list(map(id, old.code)) != list(map(id, new.code))


def _is_defined_there(slot: _Slot) -> bool:
    """False where the slot only imports a function that is reported under its own module."""
    home = getattr(slot.value, "__module__", None) or ""
    return isinstance(slot.owner, type) or home == slot.owner.__name__ or not home.startswith(_ROOT)


def _counted(function: Any, counter: _Counter) -> Any:
    @functools.wraps(function)
    def forward_call(*args: Any, **kwargs: Any) -> Any:
        counter.add()
        return function(*args, **kwargs)

    return forward_call


def _code_of(value: Any) -> list[CodeType]:
    # `type` rather than `isinstance`, which would wake lazy proxies.
    kind = type(value)
    if kind is FunctionType:
        return [value.__code__]
    if kind in (staticmethod, classmethod):
        return _code_of(value.__func__)
    if kind is property:
        return _code_of(value.fget)
    return []


def _modules() -> Iterator[tuple[str, ModuleType]]:
    for name, module in list(sys.modules.items()):
        if name.startswith(_ROOT) and module is not None:
            yield name.removeprefix(_ROOT), module


def _slots() -> dict[str, _Slot]:
    slots = {}
    for prefix, module in _modules():
        for attribute, value in list(vars(module).items()):
            slots[f"{prefix}.{attribute}"] = _Slot(module, attribute, value, _code_of(value))
            if issubclass(type(value), type) and value.__module__ == module.__name__:
                for member, held in vars(value).items():
                    slots[f"{prefix}.{attribute}.{member}"] = _Slot(value, member, held, _code_of(held))
    return slots


def _settings() -> dict[str, Any]:
    configs = [(prefix, module) for prefix, module in _modules() if hasattr(type(module), "get_config_copy")]
    return {f"{prefix}.{key}": value for prefix, module in configs for key, value in module.get_config_copy().items()}
