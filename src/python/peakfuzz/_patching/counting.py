"""Internal: counts the calls of what a patch installed, and the reads of what it set."""

import dataclasses
import dis
import functools
import sys
from collections.abc import Callable, Iterator
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

from peakfuzz import _hooks
from peakfuzz._patching.changes import Attribute, Change, Registered, Setting, item_name
from peakfuzz._patching.functions import function_of, functions_behind, is_foreign

_CONFIG_MODULE = "torch.utils._config_module"


@dataclasses.dataclass
class Part:
    """One thing that a patch changed."""

    name: str
    is_function: bool  # Its uses are calls. Otherwise they are reads.
    code: list[CodeType] = dataclasses.field(default_factory=list)
    uses: int = 0

    def add_use(self) -> None:
        self.uses += 1


def start_counting(name: str, change: Change) -> list[Part]:
    if isinstance(change, Setting):
        return _count_setting(name, change)
    if isinstance(change, Registered):
        return [_count_calls(name, change.value)]
    has_own_code = function_of(change.value) or any(map(is_foreign, functions_behind(change.value)))
    if has_own_code and not change.is_alias:
        return [_count_calls(name, change.value)]
    if callable(change.value) and not change.replaces_a_class:
        return [_count_calls_by_wrapping(name, change)]
    return [_count_loads(name, change)]


def _count_calls(name: str, value: Any, counts: Callable[[], bool] = lambda: True) -> Part:
    part = Part(name, is_function=True)
    for function in functions_behind(value):
        # The wrappers that one decorator makes share their code, and each needs a count of its own.
        if function.__closure__ and not _hooks.is_watched(function.__code__):
            function.__code__ = function.__code__.replace()
        part.code.append(function.__code__)
        _hooks.on_call(function.__code__, lambda: part.add_use() if counts() else None)
    return part


def _count_calls_by_wrapping(name: str, change: Attribute) -> Part:
    part = Part(name, is_function=True, code=[function.__code__ for function in functions_behind(change.value)])

    @functools.wraps(change.value)
    def forward_call(*args: Any, **kwargs: Any) -> Any:
        part.add_use()
        return change.value(*args, **kwargs)

    stays_unbound = isinstance(change.owner, type) and not hasattr(type(change.value), "__get__")
    setattr(change.owner, change.attribute, staticmethod(forward_call) if stays_unbound else forward_call)
    return part


def _count_setting(name: str, setting: Setting) -> list[Part]:
    """Where a setting holds new functions, only their calls count, since Inductor reads it for its cache key too."""
    reads, readers = Part(name, is_function=False), set()
    config_class: Any = type(setting.config)  # Each config module has a class of its own.
    read = config_class.__getattr__

    def forward_call(config: ModuleType, key: str) -> Any:
        value = read(config, key)
        # A case may give the setting a value of its own.
        if key == setting.key and (value is setting.value or value == setting.value):
            readers.add(reader := _reader(sys._getframe(1)))
            reads.uses += reader not in (_CONFIG_MODULE, "unittest.mock", "peakfuzz")
        return value

    config_class.__getattr__ = forward_call
    # The same function may also be installed elsewhere, so a call counts only once this setting has handed it out.
    functions = [
        _count_calls(name if value is setting.value else item_name(name, value), value, lambda: bool(readers))
        for value in setting.installed
        if functions_behind(value)
    ]
    return functions or [reads]


def _reader(frame: FrameType) -> str:
    """The module that asked for a setting, looking past nested configs and aliases. Ours all count as `peakfuzz`."""
    lookups = ("__getattr__", "_get_alias_val", "forward_call")
    while (
        frame.f_back and frame.f_code.co_name in lookups and frame.f_globals["__name__"] in (_CONFIG_MODULE, __name__)
    ):
        frame = frame.f_back
    module = str(frame.f_globals.get("__name__"))
    return "peakfuzz" if module.startswith("peakfuzz.") else module


def _count_loads(name: str, change: Attribute) -> Part:
    """A plain attribute has no getter to wrap, so this watches the instructions that load its name."""
    part = Part(name, is_function=False)
    for function in set(_inductors_functions()):
        loads = ("LOAD_ATTR", "IMPORT_FROM", "LOAD_GLOBAL" if function.__globals__ is vars(change.owner) else "")
        for code in _hooks.nested_code(function.__code__):
            for instruction in dis.get_instructions(code) if change.attribute in code.co_names else ():
                if instruction.opname in loads and instruction.argval == change.attribute:
                    _hooks.on_instruction(code, instruction.offset, part.add_use)
    return part


def _inductors_functions() -> Iterator[FunctionType]:
    for name, module in list(sys.modules.items()):
        for value in list(vars(module).values()) if name.startswith("torch._inductor.") else ():
            for member in vars(value).values() if issubclass(type(value), type) else [value]:
                for function in functions_behind(member):
                    yield function
                    yield from functions_behind(vars(function).get("__wrapped__"))
