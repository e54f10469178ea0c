"""Internal: runs a check on two real ranks. repro.py and confirm.py quote these functions."""

import contextlib
import datetime
import functools
import multiprocessing.connection
import os
import tempfile
import time
from collections.abc import Callable
from typing import Any
from unittest import mock

import torch
from torch import distributed

Check = Callable[[], str | None]  # Returns a sentence that states a fault, or None.

COLLECTIVES = [
    *(f"all_reduce{form}" for form in ("", "_", "_coalesced", "_coalesced_")),
    *(f"{kind}_tensor{form}" for kind in ("all_gather_into", "reduce_scatter") for form in ("", "_out", "_coalesced")),
    "all_to_all_single",
]


def on_two_ranks(
    check: Check, groups: int, seconds: float, patience: float = 120, rehearse: Callable[[], object] = lambda: None
) -> str | None:
    """Runs the check in two processes that gloo joins on the loopback device, and returns the lower rank's fault.

    A rank waits `patience` seconds for the other, and both get `seconds` in all. Raises ChildProcessError if the
    check fails in some other way, and RuntimeError if the ranks cannot even start, or get through `rehearse`.
    """

    def main(rank: int, store: str, pipe: Any) -> None:
        os.environ["GLOO_SOCKET_IFNAME"] = "lo"
        torch.set_num_threads(1)
        if distributed.is_initialized():
            distributed.destroy_process_group()
        timeout = datetime.timedelta(seconds=patience)
        distributed.init_process_group("gloo", None, timeout, 2, rank, distributed.FileStore(store, 2))
        for _ in range(1, groups):
            distributed.new_group(timeout=timeout)
        rehearse()
        pipe.send("ready")
        pipe.send(check())
        time.sleep(seconds)  # The other rank may still need this one's sockets.

    fork, pipes, deadline = multiprocessing.get_context("fork"), {}, time.monotonic() + seconds
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        for rank in range(2):
            receiver, sender = fork.Pipe(duplex=False)
            process = fork.Process(target=main, args=(rank, f"{folder}/store", sender))
            process.start()
            sender.close()
            stack.callback(process.join)
            stack.callback(process.kill)
            pipes[receiver] = rank
        try:
            for receiver in pipes:
                if not receiver.poll(seconds) or not receiver.recv():
                    raise EOFError
        except EOFError:
            raise RuntimeError("Two ranks cannot run this here, even in eager mode.") from None
        while pipes:
            ready: Any = multiprocessing.connection.wait(list(pipes), deadline - time.monotonic())
            if not ready:
                raise ChildProcessError(f"The ranks still hang after {seconds:g} s.")
            rank = pipes.pop(ready[0])
            try:
                fault = ready[0].recv()
            except EOFError:
                raise ChildProcessError(f"Rank {rank} raises, dies, or gives up waiting for the other.") from None
            if fault and rank == 1 and pipes:
                # Which rank ends first is chance. The wait is short, as rank 0 may be in a collective that never ends.
                (lower,) = pipes
                with contextlib.suppress(EOFError):
                    if lower.poll(5) and (lower_fault := lower.recv()):
                        rank, fault = 0, lower_fault
            if fault:
                return f"On rank {rank} of two: {fault}"
    return None


def or_any_failure(check: Check) -> str | None:
    try:
        return check()
    except ChildProcessError as error:
        return str(error)


def around_collectives(hook: Callable[..., Any], work: Callable[[], Any]) -> Any:
    """While `work` runs, a collective or a wait on real tensors is called as `hook(name, start, arguments)`."""

    def call(name: str, real: Any, *arguments: Any, **keywords: Any) -> Any:
        start = functools.partial(real, *arguments, **keywords)
        is_real = type(torch.utils._pytree.tree_leaves(arguments)[0]) is torch.Tensor
        return hook(name, start, arguments) if is_real else start()

    with contextlib.ExitStack() as stack:
        for name in [*COLLECTIVES, "wait_tensor"]:
            packet = getattr(torch.ops._c10d_functional, name, None)
            for operation in (packet, packet.default) if packet else ():
                stack.enter_context(mock.patch.object(operation, "_op", functools.partial(call, name, operation._op)))
        return work()


def raced(check: Check) -> str | None:
    """Runs the check as it is, and then with a slow rank 1, so that a race with a collective shows every time.

    On rank 0, each collective then stays behind two barriers until it is waited for. On rank 1, it ends at once.
    """

    scatters: dict[int, Callable[[], Any]] = {}

    def delayed(name: str, start: Callable[[], Any], arguments: Any) -> Any:
        if name == "wait_tensor":
            # Gloo copies what a reduce-scatter reads at once, where a GPU reads it later. So that is done again.
            again, result = scatters.pop(id(arguments[0]), None), start()
            if again is not None:
                result.data.copy_(torch.ops._c10d_functional.wait_tensor(again()))
            return result
        pause = 0.05 * distributed.get_rank()
        time.sleep(pause)
        for _ in range(2):  # Gloo has two threads for a group.
            distributed.barrier(distributed.distributed_c10d._resolve_process_group(arguments[-1]), async_op=True)
        result = start()
        time.sleep(pause)
        if name == "reduce_scatter_tensor":
            scatters[id(result)] = start
        return result

    return check() or around_collectives(delayed, check) or None


def described(name: str, arguments: Any) -> str:
    """Ranks must agree on all of this. Whether a collective works in place is the compiler's choice."""
    tensors = arguments[0] if isinstance(arguments[0], (list, tuple)) else [arguments[0]]
    types = ", ".join(f"{str(x.dtype).removeprefix('torch.')}{list(x.shape)}" for x in tensors)
    reduction = f" ({arguments[1]})" if "reduce" in name else ""
    return f"{name.removesuffix('_').removesuffix('_out')}{reduction} of {types} on group {arguments[-1]}"


def issued_by(work: Callable[[], Any]) -> list[str]:
    issued = []

    def note(name: str, start: Callable[[], Any], arguments: Any) -> Any:
        issued.extend([] if name == "wait_tensor" else [described(name, arguments)])
        return start()

    work()  # Tracing calls collectives too.
    around_collectives(note, work)
    return issued


def wrong_order(eager: list[str], compiled: list[str]) -> str | None:
    is_reordered = eager != compiled and sorted(eager) == sorted(compiled)
    return f"The program issues {eager}, but compiled, {compiled}. Nothing hangs." if is_reordered else None


def diverges(own: list[str]) -> str | None:
    """For ranks that got to the end."""
    both: list[Any] = [None, None]
    distributed.all_gather_object(both, own)
    first, second = (sorted(issued, key=lambda text: text.rpartition(" ")[2]) for issued in both)
    return f"Rank 0 issues {both[0]}, but rank 1 {both[1]}" if first != second else None
