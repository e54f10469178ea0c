"""Fused reductions keep all of their large operands alive at once. Prints the peaks in bytes."""

import itertools
import sys

import torch


def program(xs, w):
    return sum((x @ w).amax(1) for x in xs)


def run(function):
    xs, w = torch.ones(6, 4096, 8), torch.ones(8, 16)
    function(xs, w)
    with torch.profiler.profile(profile_memory=True) as profile:
        function(xs, w)
    events = [e for e in profile.profiler.kineto_results.events() if e.name() == "[memory]"]
    return max(itertools.accumulate(e.nbytes() for e in sorted(events, key=lambda e: e.start_ns())))


eager, compiled = run(program), run(torch.compile(program, fullgraph=True))
print("eager:   ", eager)
print("compiled:", compiled)
sys.exit(1 if compiled > 1.5 * eager else 0)
