"""Run with `pytest`, in an environment that has peakfuzz and torch."""

import pytest
from my_passes import collectives_first, smallest_first, waits_last

import peakfuzz


def test_an_overlap_pass():
    peakfuzz.check(collectives_first, runs=300)


def test_a_memory_sort():
    peakfuzz.check(smallest_first, runs=300)


def test_a_plain_function():
    peakfuzz.check(waits_last)


def test_what_a_failure_looks_like():
    # Moving waits can raise the peak, so this promise is false.
    with pytest.raises(peakfuzz.CheckFailed, match="budget in waits_last") as failure:
        peakfuzz.check(waits_last, budget=0)
    assert len(failure.value.findings[0]["graph"]["nodes"]) <= 4
