"""Internal: compares PyTorch's modules, classes and settings before and after a patch."""

import contextlib
import dataclasses
import importlib.machinery
import sys
import warnings
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any

from peakfuzz._patching.functions import callables_in, function_of, functions_behind, is_foreign

_INDUCTOR = "torch._inductor."
_DATA = (bool, int, float, str, type(None), tuple, list, set, frozenset, dict)
_ABSENT = object()


@dataclasses.dataclass
class Attribute:
    """An attribute of a module or a class that has a new value, or new code."""

    owner: Any
    attribute: str
    value: Any
    replaces_a_class: bool = False
    is_alias: bool = False  # The value is a function that PyTorch also has under another name.


@dataclasses.dataclass
class Setting:
    config: ModuleType
    key: str
    value: Any
    installed: list[Any]  # The callables that the value is or holds, and that the old value lacked.


@dataclasses.dataclass
class Registered:
    """A callable that was added to one of Inductor's tables, such as its lowerings or its patterns."""

    value: Any


Change = Attribute | Setting | Registered


@contextlib.contextmanager
def changes_made() -> Iterator[dict[str, Change]]:
    """Once the block has ended, the result has what it changed, by names such as `comms.sink_waits`."""
    watcher = _ImportWatcher()
    sys.meta_path.insert(0, watcher)
    try:
        yield watcher.changes
    finally:
        sys.meta_path.remove(watcher)
    watcher.collect()


class _ImportWatcher:
    """Starts afresh after each import of a PyTorch module, since what that changes is not the patch's doing."""

    def __init__(self) -> None:
        self.changes: dict[str, Change] = {}
        self._before = _Snapshot()
        self._importing = False

    def collect(self) -> None:
        self.changes |= self._before.changes()

    def find_spec(self, name: str, path: Any, target: Any = None) -> Any:
        if self._importing or not name.startswith("torch."):
            return None
        spec: Any = importlib.machinery.PathFinder.find_spec(name, path, target)
        if spec is None or spec.loader is None:
            return None

        def exec_module(module: ModuleType) -> None:
            del spec.loader.exec_module
            self.collect()
            self._importing = True
            try:
                spec.loader.exec_module(module)
            finally:
                self._before = _Snapshot()
                self._importing = False

        spec.loader.exec_module = exec_module
        return spec


class _Snapshot:
    def __init__(self) -> None:
        modules = [
            (name, m)
            for name, m in list(sys.modules.items())
            if name.partition(".")[0] == "torch" and issubclass(type(m), ModuleType)
        ]
        self._configs = [(name, m) for name, m in modules if _is_config(m)]
        self._namespaces = [(name, m, vars(m).copy()) for name, m in modules if not _is_config(m)]
        self._namespaces += [
            (f"{name}.{attribute}", value, vars(value).copy())
            for name, _, members in self._namespaces
            for attribute, value in members.items()
            if issubclass(type(value), type) and value.__module__ == name
        ]
        functions = (function_of(value) for _, _, members in self._namespaces for value in members.values())
        self._code = {function: function.__code__ for function in functions if function}
        self._settings = {name: _frozen(setting.value) for name, setting in self._current_settings()}
        self._registered = {id(value): value for _, value in self._in_tables()}

    def changes(self) -> dict[str, Change]:
        found: dict[str, Change] = dict(self._changed_attributes())
        for name, setting in self._current_settings():
            old = self._settings[name]
            if old is not setting.value and old != setting.value:
                kept = set(map(id, callables_in(old)))
                setting.installed = [value for value in callables_in(setting.value) if id(value) not in kept]
                found[name] = setting
        seen = {id(change.value) for change in found.values()} | self._registered.keys()
        for table, value in self._in_tables():
            if id(value) not in seen and any(map(is_foreign, functions_behind(value))):
                seen.add(id(value))
                found[item_name(table, value)] = Registered(value)
        return {name.removeprefix(_INDUCTOR): change for name, change in found.items()}

    def _changed_attributes(self) -> Iterator[tuple[str, Attribute]]:
        recoded = {function for function, code in self._code.items() if function.__code__ is not code}
        for prefix, owner, members in self._namespaces:
            for attribute, value in list(vars(owner).items()):
                old = members.get(attribute, _ABSENT)
                if old is value:
                    function = function_of(value) if recoded else None
                    if function in recoded and _is_home_of(function, owner):
                        yield f"{prefix}.{attribute}", Attribute(owner, attribute, value)
                elif _is_a_patch(prefix, owner, attribute, old, value):
                    is_alias = type(value) is FunctionType and value in self._code
                    yield (
                        f"{prefix}.{attribute}",
                        Attribute(owner, attribute, value, issubclass(type(old), type), is_alias),
                    )

    def _current_settings(self) -> list[tuple[str, Setting]]:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Reading a deprecated setting warns.
            return [
                (f"{name}.{key}", Setting(config, key, getattr(config, key, None), []))
                for name, config in self._configs
                for key, entry in config._config.items()
                if entry.alias is None
            ]

    def _in_tables(self) -> Iterator[tuple[str, Any]]:
        tables: dict[int, tuple[str, Any]] = {}
        for prefix, owner, _ in self._namespaces:
            members = vars(owner) if prefix.startswith(_INDUCTOR) else {}
            for attribute, table in list(members.items()):
                # Many modules import a table, and the one that declares its type names it best.
                is_declared = attribute in members.get("__annotations__", ())
                if not attribute.startswith("__") and (is_declared or id(table) not in tables):
                    tables[id(table)] = f"{prefix}.{attribute}", table
        return ((name, value) for name, table in tables.values() for value in callables_in(table) if value is not table)


def item_name(collection: str, value: Any) -> str:
    return f"{collection}[{getattr(value, '__name__', type(value).__name__)}]"


def _is_config(module: ModuleType) -> bool:
    return hasattr(type(module), "get_config_copy")


def _frozen(value: Any) -> Any:
    """A copy that a change in place, such as `passes.append(...)`, leaves as it was."""
    if type(value) is dict:
        return {key: _frozen(item) for key, item in value.items()}
    return type(value)(map(_frozen, value)) if type(value) in (list, set) else value


def _is_home_of(function: Any, owner: Any) -> bool:
    """False where a module only imports a function that is reported under its own module."""
    home = function.__module__ or ""
    return isinstance(owner, type) or home == owner.__name__ or not home.startswith("torch.")


def _is_a_patch(prefix: str, owner: Any, attribute: str, old: Any, value: Any) -> bool:
    """PyTorch also sets attributes itself, when a patch calls something that it initializes lazily."""
    if any(map(is_foreign, functions_behind(value))):
        return True
    if old is _ABSENT and isinstance(owner, type):
        old = next((vars(base)[attribute] for base in owner.__mro__[1:] if attribute in vars(base)), _ABSENT)
    if old is _ABSENT or old is value:
        return False
    if callable(old) or function_of(old):
        return True
    return prefix.startswith(_INDUCTOR) and (callable(value) or (type(value) in _DATA and old != value))
