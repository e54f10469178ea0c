"""Internal: runs confirm.py scripts in forked children, so that torch is imported once and no compile sees another."""

from __future__ import annotations

import dataclasses
import itertools
import json
import os
import runpy
import signal
import sys
import time
import traceback
from pathlib import Path
from typing import NoReturn

from peakfuzz._suite import Json


@dataclasses.dataclass
class Outcome:
    shows: bool | None  # None if the script could not run.
    why: str
    facts: Json = dataclasses.field(default_factory=dict)


class Runner:
    def __init__(self, scratch: str, seconds: float) -> None:
        self._script, self._output, self._errors = (Path(scratch, name) for name in ("confirm.py", "out", "err"))
        self._seconds = seconds

    def run(self, script: str) -> Outcome:
        self._script.write_text(script, encoding="utf-8")
        sys.stderr.flush()
        child = os.fork()
        if child == 0:
            self._be_the_script()
        status = self._wait(child)
        errors = self._errors.read_text(errors="replace")
        sys.stderr.write(errors)
        if status is None:
            return Outcome(None, f"it was still running after {self._seconds:g} s")
        if status < 0:
            return Outcome(None, f"it was killed by signal {-status}")
        for line in reversed(self._output.read_text(errors="replace").splitlines()):
            if status in (0, 1) and line.startswith('{"shows": '):
                return Outcome(**json.loads(line))
        return Outcome(None, f"it exited with code {status}: {_last_error(errors)}")

    def _be_the_script(self) -> NoReturn:
        status: object = 3
        try:
            for number, path in ((1, self._output), (2, self._errors)):
                os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), number)
            sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
            sys.argv = [str(self._script), "--json"]
            runpy.run_path(str(self._script), run_name="__main__")
        except SystemExit as stop:
            status = stop.code
        except BaseException:
            traceback.print_exc()
        finally:
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(status if isinstance(status, int) else 3)

    def _wait(self, child: int) -> int | None:
        deadline = time.monotonic() + self._seconds
        while time.monotonic() < deadline:
            ended, status = os.waitpid(child, os.WNOHANG)
            if ended:
                return os.waitstatus_to_exitcode(status)
            time.sleep(0.02)
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
        return None


def _last_error(errors: str) -> str:
    """The lines that name the last exception, without the advice that PyTorch adds after a blank one."""
    lines = errors.rpartition("Traceback (most recent call last):")[2].splitlines()
    named = itertools.dropwhile(lambda line: not line[:1].strip(), lines)
    return " ".join(itertools.takewhile(str.strip, named))[:500] or "it printed no error"
