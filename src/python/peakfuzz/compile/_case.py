"""Internal: one request's case. Its source defines `program`, `inputs` and `run`."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import torch
from torch._inductor import config

from peakfuzz._suite import Json
from peakfuzz.compile import _operations
from peakfuzz.compile._checks import Observation


@dataclasses.dataclass
class Case:
    source: str
    options: Json  # For Inductor.
    dynamic: bool
    needs_dynamo: bool
    calls: list[str]  # The operations that peakfuzz has no rule for.
    is_large: bool  # Large enough for its memory to be measured.
    seconds: float  # For one compile.

    @staticmethod
    def of(request: Json) -> "Case":
        options = {name: value for name, value in request["options"].items() if hasattr(config, name)}
        fields = (request[name] for name in ("dynamic", "needs_dynamo", "calls", "is_large", "seconds"))
        return Case(request["source"], options | {"fx_graph_cache": False}, *fields)

    def load(self, wrap: Callable[[Any], Any] = lambda value: value) -> Json:
        """Runs the source afresh, so that Dynamo has never seen its code. It gets each global name through `wrap`."""
        names = {"torch": wrap(torch)} | {name: wrap(getattr(_operations, name)) for name in _operations.NAMES}
        exec(compile(self.source, "<case>", "exec"), names)
        return names

    @functools.cached_property
    def names(self) -> Json:
        return self.load()

    def observe(self, function: Any) -> Observation:
        return dict(self.names["run"](function, *self.names["inputs"]()))

    def input_bytes(self) -> int:
        return sum({s.data_ptr(): s.nbytes() for s in (x.untyped_storage() for x in self.names["inputs"]())}.values())
