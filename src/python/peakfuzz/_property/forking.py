"""Internal: gives the binary workers that are forks of this process.

A fork has the caller's closures, fixtures and patches, which no import or pickle would, and it can hang, die or change
PyTorch's modules without harming the test run. Each time that the binary starts bridge.py, we fork.
"""

from __future__ import annotations

import contextlib
import ctypes
import faulthandler
import os
import select
import shlex
import signal
import socket
import subprocess
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator

_POLL_SECONDS = 0.02
_MOST_GROWTH = 4 << 30  # The binary's default for --worker-memory, which it can't apply to a process of ours.
_PR_SET_PDEATHSIG = 1


@contextlib.contextmanager
def awaitable_children() -> Iterator[None]:
    """With SIGCHLD ignored, as a launcher may leave it, the kernel would discard each child's exit status."""
    if signal.getsignal(signal.SIGCHLD) != signal.SIG_IGN:
        yield
        return
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)


def fork(work: Callable[[], object], keeps_threads: bool = False) -> int:
    """Runs `work` in a child that dies with this process, and exits with 1 if `work` returns."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # Importing torch starts threads, which stay idle.
        child = os.fork()
    if child == 0:
        try:
            ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
            faulthandler.disable()  # pytest's would write to the terminal at each expected crash.
            if "torch" in sys.modules and not keeps_threads:
                sys.modules["torch"].set_num_threads(1)  # OpenMP's threads are not forked with us.
            work()
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)
    return child


def _resident_bytes(process: int) -> int:
    with open(f"/proc/{process}/statm") as figures:
        return int(figures.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")


class ForkServer:
    """Use as a context manager, which leaves no worker behind. `folder` must be private to this user."""

    def __init__(self, folder: str, work: Callable[[], object]) -> None:
        bridge = os.path.join(os.path.dirname(os.path.abspath(__file__)), "bridge.py")
        self.target = "exec:exec " + shlex.join([sys.executable, "-I", "-S", bridge, folder])
        self._work, self._path = work, os.path.join(folder, "socket")
        self._workers: dict[socket.socket, int] = {}
        self._most_bytes = _resident_bytes(os.getpid()) + _MOST_GROWTH
        self._listener = socket.socket(socket.AF_UNIX)
        handle = os.open(folder, os.O_RDONLY)
        try:
            self._listener.bind(f"/proc/self/fd/{handle}/socket")  # Short, however long the folder's path is.
        finally:
            os.close(handle)
        self._listener.listen()

    def __enter__(self) -> ForkServer:
        return self

    def __exit__(self, *_exception: object) -> None:
        self._listener.close()
        os.remove(self._path)
        for bridge in list(self._workers):
            self._end(bridge)

    def serve_while(self, binary: subprocess.Popen[bytes], until: Callable[[], bool]) -> None:
        is_ending = False
        while binary.poll() is None:
            if not is_ending and (is_ending := until()):
                binary.terminate()
            events = select.poll()
            for connection in (self._listener, *self._workers):
                events.register(connection, select.POLLIN)
            ready = {descriptor for descriptor, _ in events.poll(1000 * _POLL_SECONDS)}
            for bridge, worker in list(self._workers.items()):
                ended = os.waitid(os.P_PID, worker, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None
                # A bridge sends nothing after its streams, so it becomes readable only when the binary has killed it.
                if ended or bridge.fileno() in ready or _resident_bytes(worker) > self._most_bytes:
                    self._end(bridge)
            if self._listener.fileno() in ready:
                self._start(self._listener.accept()[0])

    def _start(self, bridge: socket.socket) -> None:
        streams = socket.recv_fds(bridge, 1, 3)[1]

        def work() -> None:
            for number, stream in enumerate(streams):
                os.dup2(stream, number)
            sys.stdout = sys.stderr = open(2, "w", buffering=1, errors="backslashreplace", closefd=False)
            self._work()

        if streams:
            self._workers[bridge] = fork(work)
        else:
            bridge.close()
        for stream in streams:
            os.close(stream)

    def _end(self, bridge: socket.socket) -> None:
        worker = self._workers.pop(bridge)
        os.kill(worker, signal.SIGKILL)
        code = os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1])
        with bridge, contextlib.suppress(OSError):
            bridge.sendall(str(code).encode())
