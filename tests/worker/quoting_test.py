"""A script that could not run would pass for the fault, so quoting refuses what it can't supply."""

import pytest

import support  # noqa: F401 (It puts the package on the path.)
from peakfuzz._quoting import Code, script


def test_a_class_cannot_be_quoted():
    with pytest.raises(ValueError, match="cannot quote Outcome"):
        script([], [], Code("Outcome(None, '')", "peakfuzz.confirm._job"), Code("", "peakfuzz._scripts"))
