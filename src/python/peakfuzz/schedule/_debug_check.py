"""Internal: asks whether PyTorch's own recompute check would have caught a case."""

import contextlib
import importlib.util
import io
from typing import Any

from peakfuzz._suite import Json
from peakfuzz.schedule._case import Case
from peakfuzz.schedule._methods import METHODS
from peakfuzz.schedule._settings import home_of

_FLAG = "reorder_iterative_debug_memory_recompute"
_MODULE, _FUNCTION = "torch._inductor.comms_debug", "_debug_iterative_memory_recompute"


def explain(case: Case, method: str) -> Json:
    """Runs the pass again with the check on. Returns the reply's `notes` and `debug_check_notices`."""
    config = home_of(_FLAG)
    module: Any = importlib.import_module(_MODULE) if importlib.util.find_spec(_MODULE) else None
    if config is None or not hasattr(module, _FUNCTION):
        return _reply(False, "does not cover this release, which has none")

    check, alarms, printed = getattr(module, _FUNCTION), [], io.StringIO()

    def forward_call(*args: Any, **kwargs: Any) -> Any:
        alarms.append(check(*args, **kwargs))
        return alarms[-1]

    setattr(module, _FUNCTION, forward_call)
    try:
        with case as staged, config.patch({_FLAG: True}), contextlib.redirect_stdout(printed):
            moved = case.order(METHODS[method].call(staged, method)) != case.names
    except Exception as error:
        return _reply(False, f"does not cover this case: with it on, the pass raises {type(error).__name__}")
    finally:
        setattr(module, _FUNCTION, check)

    if not alarms and (moved or not METHODS[method].skips_fake_dependencies):
        return _reply(False, f"does not cover {method}")
    if not any(alarms):
        return _reply(False, "does not notice anything on this case")
    if "CURR MEMORY" in printed.getvalue():
        return _reply(True, f"notices wrong figures at move {alarms.index(True) + 1}")
    return _reply(False, "does not notice a wrong figure: it only stops at a higher peak, as it does within budget")


def _reply(notices: bool, words: str) -> Json:
    return {"notes": [f"PyTorch's own debug check {words} ({_FLAG})."], "debug_check_notices": notices}
