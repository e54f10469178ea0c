"""Internal: runs work in a fork, which has the script's data and operations and can change none of them."""

import contextlib
import contextvars
import fcntl
import os
import pickle
import select
import signal
import stat
import threading
import traceback
from collections.abc import Callable
from typing import Any, TypeVar, cast

from peakfuzz._property.forking import fork

_T = TypeVar("_T")
_STACK_BYTES = 256 << 20  # Inductor recurses deeply.


class Failed(Exception):
    """The work raised, died or did not end. The message says which."""


def apart(work: Callable[[], _T], seconds: float, log: str = "") -> _T:
    """With a `log`, nothing that the fork writes reaches the open files, the terminal or the peers of this process."""
    reader, writer = os.pipe()

    def answer() -> None:
        try:
            reply: Any = True, work()
        except BaseException as error:
            traceback.print_exc()
            reply = False, f"{type(error).__name__}: {str(error)[:300]}"
        with open(writer, "wb") as pipe:
            pickle.dump(reply, pipe)

    def main() -> None:
        if log:
            _cut_off(log, writer)
        # OpenMP's threads are not forked, and the thread that owned them would wait for them forever.
        threading.stack_size(_STACK_BYTES)
        thread = threading.Thread(target=contextvars.copy_context().run, args=(answer,))
        thread.start()
        thread.join()

    child = fork(main, keeps_threads=True)
    os.close(writer)
    try:
        with open(reader, "rb") as pipe:
            events = select.poll()
            events.register(pipe, select.POLLIN)
            if not events.poll(1000 * seconds):
                raise Failed(f"it did not end in {seconds:.0f} s")
            has_ended, result = pickle.load(pipe)
    except EOFError:
        raise Failed("its process died") from None
    finally:
        with contextlib.suppress(OSError):  # The script may reap its children itself.
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
    if not has_ended:
        raise Failed(result)
    return cast(_T, result)


def _cut_off(log: str, kept: int) -> None:
    inherited = set(map(int, os.listdir("/proc/self/fd"))) - {kept}
    null, output = os.open(os.devnull, os.O_RDWR), os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    for descriptor in inherited - {null, output}:
        with contextlib.suppress(OSError):
            if fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE != os.O_RDONLY:
                os.dup2(output if descriptor in (1, 2) else null, descriptor)
            elif stat.S_ISREG(mode := os.fstat(descriptor).st_mode):  # A read would move the script's place in it.
                own = os.open(f"/proc/self/fd/{descriptor}", os.O_RDONLY)
                os.lseek(own, os.lseek(descriptor, 0, os.SEEK_CUR), os.SEEK_SET)
                os.dup2(own, descriptor)
                os.close(own)
            elif stat.S_ISFIFO(mode):
                os.dup2(null, descriptor)
    # A handler of the script's may save a checkpoint.
    for number in signal.valid_signals():
        if callable(signal.getsignal(number)):
            signal.signal(number, signal.SIG_DFL)
