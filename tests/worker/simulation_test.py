"""Simulated ranks give what real ones do, and show each race and each hang."""

import os
import time

import pytest
import torch

from support import fork

# isort: split
# Importing `support` puts the package on the path.
from peakfuzz.compile._ranks import on_two_ranks, or_any_failure, raced
from peakfuzz.compile._simulation import Diverged, become_rank, on_simulated_ranks

c10d = torch.ops._c10d_functional


def in_a_fork(check):
    """The simulation takes over the collectives of its process for good."""

    def run():
        check()
        os._exit(0)

    assert os.waitpid(fork(run), 0)[1] == 0


def data(rank):
    return torch.arange(8.0).view(4, 2) * (1 - 3 * rank) + rank


def every_collective(rank):
    x = data(rank)
    started = [
        c10d.all_reduce(x, "max", "1"),
        c10d.all_gather_into_tensor(x, 2, "0"),
        c10d.reduce_scatter_tensor(x, "sum", 2, "0"),
        c10d.all_to_all_single(x, [2, 2], [2, 2], "1"),
        *c10d.all_reduce_coalesced([x, x[0]], "sum", "0"),
        *c10d.all_gather_into_tensor_coalesced([x, x[0]], 2, "0"),
        *c10d.reduce_scatter_tensor_coalesced([x, x[0]], "max", 2, "0"),
    ]
    results = [c10d.wait_tensor(tensor) for tensor in reversed(started)]
    results.append(c10d.wait_tensor(c10d.all_reduce_(results[0] + rank, "sum", "0")))
    return [result.tolist() for result in results]


def write_before_the_wait(rank, collective):
    x = data(rank)
    started = collective(x)
    x.add_(1)
    return c10d.wait_tensor(started)


def read_before_the_wait(rank):
    started = c10d.all_reduce_(data(rank), "sum", "0")
    early = started.clone()
    c10d.wait_tensor(started)
    return early


READERS = [lambda x: c10d.all_gather_into_tensor(x, 2, "0"), lambda x: c10d.reduce_scatter_tensor(x, "sum", 2, "0")]


def simulated(work):
    become_rank(0)
    return on_simulated_ranks(work).results


def test_each_collective_gives_what_gloo_does():
    def check():
        def rank_one():
            rank = torch.distributed.get_rank()
            results = every_collective(rank)
            return repr(results) if rank == 1 else None

        real = on_two_ranks(rank_one, groups=2, seconds=300)
        assert real == f"On rank 1 of two: {simulated(every_collective)[1]!r}"

    in_a_fork(check)


def test_the_lower_rank_is_named_even_if_it_ends_last():
    def check():
        def both_fail():
            time.sleep(0.2 * (torch.distributed.get_rank() == 0))
            return "it differs"

        assert on_two_ranks(both_fail, groups=1, seconds=300) == "On rank 0 of two: it differs"

    in_a_fork(check)


def test_a_touch_in_flight_shows_on_simulated_and_on_real_ranks():
    def check():
        for collective in READERS:

            def differs(collective=collective):
                rank = torch.distributed.get_rank()
                right = c10d.wait_tensor(collective(data(rank)))
                return None if torch.equal(right, write_before_the_wait(rank, collective)) else "it differs"

            assert on_two_ranks(lambda: raced(differs), groups=1, seconds=300).endswith("it differs")
        for collective in READERS:
            assert all(x.isnan().all() for x in simulated(lambda r, c=collective: write_before_the_wait(r, c)))
        assert all(x.isnan().all() for x in simulated(read_before_the_wait))

    in_a_fork(check)


def test_ranks_that_disagree():
    def swapped(rank):
        started = [collective(data(rank)) for collective in READERS[:: 1 - 2 * rank]]
        return list(map(c10d.wait_tensor, started))

    def crossed(rank):
        return [c10d.wait_tensor(c10d.all_reduce(data(rank), "sum", group)) for group in "01"[:: 1 - 2 * rank]]

    def check():
        hang = or_any_failure(lambda: on_two_ranks(lambda: crossed(torch.distributed.get_rank()) and None, 2, 300, 5))
        assert "gives up waiting" in hang
        for work in (swapped, crossed):
            with pytest.raises(Diverged):
                simulated(work)

    in_a_fork(check)
