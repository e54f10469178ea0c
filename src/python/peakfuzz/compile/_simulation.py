"""Internal: runs a function on two simulated ranks, in one thread.

A rank runs until it waits for a collective that the other has yet to start. Then the other runs, and later the first
starts over, and gets further. What a rank has sent is kept from one attempt to the next.

A collective is in flight from its start to its wait. Meanwhile its result holds poison, so a read of it shows. If any
of its buffers is written meanwhile, the poison stays.
"""

import dataclasses
import functools
import math
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import torch
from torch import distributed
from torch.testing._internal.distributed.fake_pg import FakeStore

from peakfuzz.compile._ranks import COLLECTIVES, described

_T = TypeVar("_T")
_INTEGER_POISON = 113
_REDUCTIONS: dict[str, Callable[[Any, Any], Any]] = {
    "sum": torch.add,
    "avg": lambda a, b: (a + b) / 2,
    "product": torch.mul,
    "max": torch.maximum,
    "min": torch.minimum,
}


class Diverged(Exception):
    """The ranks would hang, or pair unlike collectives."""

    def __init__(self, issued: list[list[str]]) -> None:
        super().__init__("the ranks issue different collectives")
        self.issued = issued


class Blocked(BaseException):
    """Ends a rank's attempt. It is no Exception, which the code on the way might catch."""


@dataclasses.dataclass
class Outcome(Generic[_T]):
    results: list[_T]  # For each rank.
    issued: list[list[str]]


@dataclasses.dataclass
class _Message:
    description: str
    tensors: list[Any]
    arguments: tuple[Any, ...]  # Those after the tensors.


@dataclasses.dataclass
class _Flight:
    name: str
    place: tuple[str, int]  # Its group, and its number there.
    outputs: list[Any]
    watched: list[tuple[Any, Any]]  # Its buffers, each with what it held at the start.


class _World:
    def __init__(self) -> None:
        self.sent: list[dict[tuple[str, int], _Message]] = [{}, {}]
        self.issued: list[list[str]] = [[], []]
        self.begin(0)

    def begin(self, rank: int) -> None:
        self._rank = rank
        self._flights: list[_Flight] = []
        self._groups: list[str] = []
        self.issued[rank] = []

    def start(self, name: str, inputs: list[Any], outputs: list[Any], arguments: tuple[Any, ...]) -> None:
        place = arguments[-1], self._groups.count(arguments[-1])
        self._groups.append(arguments[-1])
        message = _Message(described(name, (inputs, *arguments)), [x.clone() for x in inputs], arguments)
        self.sent[self._rank].setdefault(place, message)
        self.issued[self._rank].append(message.description)
        # A group runs its collectives in turn, so this one may write what an earlier one only reads.
        for flight in self._flights:
            if flight.place[0] == place[0]:
                flight.watched = [
                    (tensor, content)
                    for tensor, content in flight.watched
                    if _shares_storage(tensor, flight.outputs)
                    or not _shares_storage(tensor, outputs)
                    or not _holds(tensor, content)
                ]
        for output in outputs:
            _poison(output)
        if inputs is not outputs:  # A bucket is gathered from a part of its own result.
            for tensor, content in zip(inputs, message.tensors, strict=True):
                if _shares_storage(tensor, outputs):
                    tensor.copy_(content)
        self._flights.append(_Flight(name, place, outputs, [(x, x.clone()) for x in (*inputs, *outputs)]))

    def wait(self, tensor: Any) -> None:
        """As in PyTorch, it waits for each collective whose result is in the tensor's storage."""
        for flight in [f for f in self._flights if _shares_storage(tensor, f.outputs)]:
            if flight.place not in self.sent[1 - self._rank]:
                raise Blocked
            first, second = (sent[flight.place] for sent in self.sent)
            if first.description != second.description:
                raise Diverged(self.issued)
            self._flights = [other for other in self._flights if other is not flight]
            is_untouched = all(_holds(tensor, content) for tensor, content in flight.watched)
            for part, output in enumerate(flight.outputs):
                if is_untouched:
                    output.copy_(_received(flight.name, first, second, part, self._rank).reshape(output.shape))
                else:
                    _poison(output)


_world: _World | None = None  # Without one, a collective gives zeros, and takes no memory besides.


def on_simulated_ranks(work: Callable[[int], _T]) -> Outcome[_T]:
    """`work` is given the rank, and must do the same each time. Raises Diverged."""
    global _world
    _world = world = _World()
    results: dict[int, _T] = {}
    try:
        while len(results) < 2:
            progress = len(results) + sum(map(len, world.sent))
            for rank in sorted({0, 1} - results.keys()):
                world.begin(rank)
                try:
                    results[rank] = work(rank)
                except Blocked:
                    continue
            if progress == len(results) + sum(map(len, world.sent)):
                raise Diverged(world.issued)
    finally:
        _world = None
    first, second = ({place: message.description for place, message in sent.items()} for sent in world.sent)
    if first != second:
        raise Diverged(world.issued)
    return Outcome([results[0], results[1]], world.issued)


def become_rank(rank: int) -> None:
    """The compiler sees the groups "0" and "1" of PyTorch's fake backend. Real tensors go to the simulation."""
    _kernels()
    if distributed.is_initialized():
        if _joined == [distributed.group.WORLD] and distributed.group.WORLD.rank() == rank:
            return
        distributed.destroy_process_group()
    distributed.init_process_group("fake", rank=rank, world_size=2, store=FakeStore())
    distributed.new_group()
    _joined[:] = [distributed.group.WORLD]


_joined: list[Any] = []


@functools.cache
def _kernels() -> Any:
    library = torch.library.Library("_c10d_functional", "IMPL")
    for name in COLLECTIVES:
        if hasattr(torch.ops._c10d_functional, name):
            library.impl(name, functools.partial(_start, name), "CPU")
    library.impl("wait_tensor", _wait, "CPU")
    return library


def _start(name: str, sent: Any, *arguments: Any, out: Any = None) -> Any:
    is_list = isinstance(sent, (list, tuple))
    inputs = list(sent) if is_list else [sent]
    if not name.startswith("all_reduce"):
        inputs = [x.contiguous() for x in inputs]
        outputs = [out] if out is not None else [x.new_zeros(_rows(name, x, arguments), *x.shape[1:]) for x in inputs]
    elif name.endswith("_"):
        outputs = inputs
    else:
        outputs = inputs = [x.clone(memory_format=torch.contiguous_format) for x in inputs]
    if _world is not None:
        # Autograd must not take the poison for a write.
        written = [x.data for x in outputs]
        _world.start(name, written if inputs is outputs else [x.data for x in inputs], written, arguments)
    return outputs if is_list else outputs[0]


def _wait(tensor: Any) -> Any:
    if _world is not None:
        _world.wait(tensor)
    return tensor


def _rows(name: str, sent: Any, arguments: tuple[Any, ...]) -> int:
    if name.startswith("all_to_all"):
        return int(sum(arguments[0]))
    return int(sent.shape[0] * 2 if name.startswith("all_gather") else sent.shape[0] // 2)


def _received(name: str, first: _Message, second: _Message, part: int, rank: int) -> Any:
    if name.startswith("all_to_all"):
        return torch.cat([sent.tensors[0].split(sent.arguments[1])[rank] for sent in (first, second)])
    if name.startswith("all_gather"):
        return torch.cat([first.tensors[part], second.tensors[part]])
    whole = _REDUCTIONS[first.arguments[0]](first.tensors[part], second.tensors[part])
    return whole if name.startswith("all_reduce") else whole.chunk(2)[rank]


def _shares_storage(tensor: Any, others: list[Any]) -> bool:
    return any(tensor.untyped_storage().data_ptr() == other.untyped_storage().data_ptr() for other in others)


def _holds(tensor: Any, content: Any) -> bool:
    return bool(torch.allclose(tensor, content, rtol=0, atol=0, equal_nan=True))


def _poison(tensor: Any) -> None:
    tensor.fill_(math.nan if tensor.is_floating_point() else _INTEGER_POISON)
