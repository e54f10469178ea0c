"""Internal: what the serving loop asks of a suite."""

from __future__ import annotations

from collections.abc import Sequence
from types import CodeType
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from peakfuzz._patches import Patches

Json = dict[str, Any]


class Unavailable(Exception):
    """The worker cannot run at all. The message says what to do."""


class Unsupported(Exception):
    """The worker cannot drive this request, which is no fault of the code under test."""


class Suite(Protocol):
    """Is constructed after torch is imported and before any patch runs."""

    def attach(self, patches: Patches) -> Json:
        """Hooks into the patched PyTorch, and returns the suite's fields of the first line."""

    def answer(self, request: Json) -> Json:
        """Runs one case. An exception becomes an `error` or an `unsupported` reply."""

    def repro(self, request: Json) -> str:
        """Returns a standalone script for a finding."""

    def forget_code(self) -> None:
        """Drops what it has kept of PyTorch's work, since other fixes are now in force."""

    def is_stand_in(self, value: object) -> bool:
        """Whether an attribute that `value` lacks is the harness's fault."""

    def code_under_test(self) -> Sequence[CodeType]:
        """The functions whose branches count as coverage."""
