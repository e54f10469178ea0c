"""Internal: the frames of repro.py and confirm.py, and the functions that the scripts of all suites quote."""

import contextlib
import importlib
import json
import sys
import traceback
import unittest  # noqa: F401 (The ending of repro.py uses it.)
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import NoReturn, TypeVar

from peakfuzz._fixing.diffs import MARK
from peakfuzz._quoting import Code, Prelude, call, constant, script
from peakfuzz._suite import Json

_T = TypeVar("_T")
# Whether the fault shows, one sentence that says so, and facts for the code that ran the script.
Shown = tuple[bool, str, Json]

_AS_A_TEST = """\
class Repro(unittest.TestCase):
    def test_the_fault_is_gone(self):
        self.assertIsNone(check())

if __name__ == "__main__":
    unittest.main()"""


def repro_script(request: Json, patches: list[str], fault: str | None, steps: Sequence[object] = ()) -> str:
    """`fault` is a quoted call. It returns a sentence that states the fault, or None once that is gone."""
    version = sys.modules["torch"].__version__
    title = f"{request.get('method', 'Inductor')} fails peakfuzz's {request['check']} check on PyTorch {version}."
    return script([title], [*patching(patches), *steps], fault, Code(_AS_A_TEST, __name__))


def confirm_script(title: str, patches: list[str], shown: Shown) -> str:
    """`shown` is a quoted call that compiles a program."""
    usage = "It needs only torch, and exits 1 while the fault shows, 0 if it does not, and 3 if it could not run."
    ending = Code('if __name__ == "__main__":\n    exit_with(check)', __name__)
    return script([title, usage], patching(patches), shown, ending)


def patching(patches: list[str]) -> list[object]:
    return [
        Prelude(source) if source.startswith(MARK) else call(run_patch, f"patch_{n}", constant(f"PATCH_{n}", source))
        for n, source in enumerate(patches, 1)
    ]


def run_patch(name: str, source: str) -> ModuleType:
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = __file__
    exec(compile(source, f"<{name}>", "exec", dont_inherit=True), vars(module))
    return module


def with_settings(settings: dict[str, Json], run: Callable[[], _T]) -> _T:
    with contextlib.ExitStack() as stack:
        for module, values in settings.items():
            stack.enter_context(importlib.import_module(f"torch._inductor.{module}").patch(values))
        return run()


def exit_with(check: Callable[[], Shown]) -> NoReturn:
    try:
        shows, why, facts = check()
    except Exception:
        traceback.print_exc()
        sys.exit(3)
    print(json.dumps({"shows": shows, "why": why, "facts": facts}) if "--json" in sys.argv else why)
    sys.exit(1 if shows else 0)
