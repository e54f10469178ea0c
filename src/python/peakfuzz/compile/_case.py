"""Internal: one request's case. Its source defines `program`, `inputs` and `run`."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch._inductor import config

from peakfuzz._suite import Json
from peakfuzz.compile import _operations
from peakfuzz.compile._options import MANUAL
from peakfuzz.compile._passes import reordering_passes


@functools.cache
def setting_names() -> set[str]:
    return {*config._config, *reordering_passes().keys() & {MANUAL}}


@dataclasses.dataclass
class Case:
    source: str
    settings: Json  # Those that this release has.
    seconds: float  # Of processor time, for one compile.
    dynamic: bool = False
    needs_dynamo: bool = True
    trains: bool = False
    is_large: bool = False  # Large enough for its memory to be measured.
    groups: int = 0  # The process groups. With any, it runs on two ranks.
    is_uneven: bool = False  # A size differs between them.
    calls: Sequence[str] = ()  # The operations that peakfuzz has no rule for.
    inexact: Sequence[str] = ()  # The tensors that may round.

    @staticmethod
    def of(request: Json) -> "Case":
        settings = {name: value for name, value in request["options"].items() if name in setting_names()}
        fields = {field.name: request[field.name] for field in dataclasses.fields(Case) if field.name != "settings"}
        return Case(settings=settings | {"fx_graph_cache": False}, **fields)

    def load(self, wrap: Callable[[Any], Any] = lambda value: value) -> Json:
        """Runs the source afresh, so that Dynamo has never seen its code. It gets each global name through `wrap`."""
        names = {"torch": wrap(torch)} | {name: wrap(getattr(_operations, name)) for name in _operations.NAMES}
        exec(compile(self.source, "<case>", "exec"), names)
        return names

    @functools.cached_property
    def names(self) -> Json:
        return self.load()

    def inputs(self, rank: int) -> Any:
        return self.names["inputs"](rank) if self.groups else self.names["inputs"]()

    def input_bytes(self) -> int:
        return sum({s.data_ptr(): s.nbytes() for s in (x.untyped_storage() for x in self.names["inputs"]())}.values())
