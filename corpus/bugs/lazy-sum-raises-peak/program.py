"""A running sum stays lazy, so all of its terms are alive at once. Prints the peaks in bytes."""

import itertools
import sys

import torch


@torch.library.custom_op("example::double", mutates_args=[])
def double(x: torch.Tensor) -> torch.Tensor:
    return x * 2


double.register_fake(lambda x: torch.empty_like(x))


def program(xs):
    return sum(double(x) for x in xs)


def run(function):
    xs = torch.ones(8, 65536)
    function(xs)
    with torch.profiler.profile(profile_memory=True) as profile:
        function(xs)
    events = [e for e in profile.profiler.kineto_results.events() if e.name() == "[memory]"]
    return max(itertools.accumulate(e.nbytes() for e in sorted(events, key=lambda e: e.start_ns())))


eager, compiled = run(program), run(torch.compile(program, fullgraph=True))
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(1 if compiled > 1.5 * eager else 0)
