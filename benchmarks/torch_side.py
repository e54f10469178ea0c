"""Times PyTorch's own functions on graph files, with none of the worker's hooks, and prints JSON."""

from __future__ import annotations

import argparse
import contextlib
import functools
import gc
import gzip
import json
import signal
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

from torch._inductor.scheduler import Scheduler

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "src/python"))

from peakfuzz.schedule import _estimates, _staging
from peakfuzz.schedule._case import Case
from peakfuzz.schedule._methods import METHODS

SECONDS_FOR_EACH = 0.03
MODULUS = 1_000_000_007
# The sets of ancestors grow with the square of the graph. Only the overlap methods read them.
MOST_NODES_WITH_ANCESTORS = 5_000


class OutOfPatience(BaseException):
    """Not an `Exception`, which a pass might catch."""


def lose_patience(*_signal: object) -> None:
    raise OutOfPatience


def plan(staged: Any) -> int:
    _staging.plan(staged)
    return len(staged.nodes)


def windows(staged: Any) -> Any:
    return _estimates.estimate_windows(staged, staged.nodes, [(0, len(staged.nodes) // 2)])["windows"][0]


FIGURES: dict[str, Callable[[Any], Any]] = {
    "plan": plan,
    "estimate_steps": lambda staged: _estimates.estimate_steps(staged, staged.nodes, None)["peak"],
    "estimate_pairs": lambda staged: _estimates.estimate_pairs(staged, staged.nodes, None)["peak"],
    "estimate_windows": windows,
}


def checksum(case: Case, answer: Any) -> int:
    if not isinstance(answer, list):
        return int(answer) % MODULUS
    index = {name: step for step, name in enumerate(case.names)}
    return functools.reduce(lambda total, name: (total * 31 + index[name]) % MODULUS, case.order(answer), 0)


def measure(case: Case, operation: str, patience: float) -> dict[str, Any]:
    call = FIGURES.get(operation) or (lambda staged: METHODS[operation].call(staged, operation))
    samples: list[float] = []
    with case as staged:
        while sum(samples) < SECONDS_FOR_EACH:
            signal.setitimer(signal.ITIMER_PROF, patience)
            start = time.thread_time()
            try:
                answer = call(staged)
                samples.append(time.thread_time() - start)
            except RecursionError:
                return {"error": "PyTorch overflows its stack"}
            except OutOfPatience:
                return {"seconds": time.thread_time() - start, "stopped": True}
            finally:
                signal.setitimer(signal.ITIMER_PROF, 0)
    return {"seconds": statistics.median_low(samples), "checksum": checksum(case, answer)}


def stage(path: Path) -> Case:
    content = path.read_bytes()
    graph = json.loads(gzip.decompress(content) if path.suffix == ".gz" else content)
    large = len(graph["nodes"]) > MOST_NODES_WITH_ANCESTORS
    gc.disable()
    with mock.patch.object(Scheduler, "compute_ancestors") if large else contextlib.nullcontext():
        case = Case(graph)
    with case:
        gc.freeze()  # PyTorch is not charged for collections that walk the graph, or PyTorch itself.
    gc.enable()
    return case


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patience", type=float, required=True, help="the CPU seconds that one call may take")
    parser.add_argument("--growing", action="store_true", help="leave out a call that the last two show to be too long")
    parser.add_argument("operations")
    parser.add_argument("files", nargs="+", type=Path)
    arguments = parser.parse_args()
    signal.signal(signal.SIGPROF, lose_patience)
    history: dict[str, list[float]] = {operation: [] for operation in arguments.operations.split(",")}
    timings = {}
    for path in arguments.files:
        case = stage(path)
        for operation, past in history.items():
            needs_ancestors = operation in METHODS and METHODS[operation].call is _staging.call_comms
            if needs_ancestors and len(case.names) > MOST_NODES_WITH_ANCESTORS:
                continue
            if arguments.growing and len(past) >= 2 and past[-1] * past[-1] / past[-2] > arguments.patience:
                continue
            timing = timings[f"{operation}/{path.name}"] = measure(case, operation, arguments.patience)
            past += [timing["seconds"]] if "seconds" in timing else []
    print(json.dumps(timings))


if __name__ == "__main__":
    main()
