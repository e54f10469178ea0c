"""Internal: runs work in a process that no case has touched."""

import multiprocessing
import os
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

_FORK = multiprocessing.get_context("fork")


class Died(Exception):
    """The process ended without an answer. The message says how."""


class FreshProcesses:
    """Keeps a fork of the process as it is now, and forks that for each piece of work, so that none imports PyTorch."""

    def __init__(self) -> None:
        self._connection, theirs = _FORK.Pipe()
        if os.fork() == 0:
            self._connection.close()
            try:
                while True:
                    theirs.send(_in_a_child(*theirs.recv()))
            finally:
                os._exit(0)
        theirs.close()

    def run(self, work: Callable[[], Any], seconds: float) -> Any:
        """Returns or raises as `work` does, which must be picklable. Also raises Died and TimeoutError."""
        self._connection.send((work, seconds))
        result = self._connection.recv()
        if isinstance(result, BaseException):
            raise result
        return result


def _in_a_child(work: Callable[[], Any], seconds: float) -> Any:
    ours, theirs = _FORK.Pipe(duplex=False)
    child = _FORK.Process(target=_answer, args=(work, theirs))
    child.start()
    theirs.close()
    try:
        return ours.recv() if ours.poll(seconds) else TimeoutError()
    except EOFError:
        child.join()
        status = child.exitcode or 0
        return Died(f"the process is killed by signal {-status}" if status < 0 else f"the process exits with {status}")
    finally:
        child.kill()
        child.join()
        ours.close()


def _answer(work: Callable[[], Any], connection: Connection) -> None:
    try:
        connection.send(work())
    except Exception as error:
        connection.send(error)
