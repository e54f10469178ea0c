"""Internal: wraps functions of modules, now or as soon as each is imported, and undoes that."""

import functools
import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# Gets the original function, and then its arguments.
Around = Callable[..., Any]


class Wrappers:
    """`wanted` maps "module:Class.function" to its wrapper. A function that this release lacks is passed over."""

    def __init__(self, wanted: dict[str, Around]) -> None:
        self._waiting: dict[str, list[tuple[str, Around]]] = {}
        for place, around in wanted.items():
            module, _, path = place.partition(":")
            self._waiting.setdefault(module, []).append((path, around))
        self._replaced: list[tuple[Any, str, Any, Any]] = []
        self._finding: set[str] = set()
        self._active = False

    def install(self) -> None:
        self._active = True
        for name in self._waiting.keys() & sys.modules.keys():
            self._wrap_in(sys.modules[name])
        sys.meta_path.insert(0, self)

    def remove(self) -> None:
        """A wrapper that somebody has since wrapped or imported stays, and only forwards its calls."""
        self._active = False
        sys.meta_path[:] = [finder for finder in sys.meta_path if finder is not self]
        for owner, name, original, wrapper in self._replaced:
            if vars(owner).get(name) is wrapper:
                setattr(owner, name, original)

    def find_spec(self, name: str, _path: object = None, _target: object = None) -> ModuleSpec | None:
        if name not in self._waiting or name in self._finding:
            return None
        self._finding.add(name)
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._finding.remove(name)
        if spec is not None and spec.loader is not None:
            execute = spec.loader.exec_module

            def execute_and_wrap(module: ModuleType) -> None:
                execute(module)
                self._wrap_in(module)

            vars(spec.loader)["exec_module"] = execute_and_wrap
        return spec

    def _wrap_in(self, module: ModuleType) -> None:
        for path, around in self._waiting.pop(module.__name__, []):
            holder, _, name = path.rpartition(".")
            owner = getattr(module, holder, None) if holder else module
            original = vars(owner).get(name) if owner is not None else None
            if original is not None:
                wrapper = self._wrapper(original, around)
                setattr(owner, name, wrapper)
                self._replaced.append((owner, name, original, wrapper))

    def _wrapper(self, original: Any, around: Around) -> Any:
        if isinstance(original, (classmethod, staticmethod)):
            return type(original)(self._wrapper(original.__func__, around))

        @functools.wraps(original)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            return around(original, *args, **kwargs) if self._active else original(*args, **kwargs)

        return wrapper
