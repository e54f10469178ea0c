"""Decides whether a mutant changes any answer, by comparing its worker's replies with the stock worker's.

None of peakfuzz's checks takes part. Workers are forked, so torch is imported once, and a mutant is given only the
requests in which the stock worker ran its line.
"""

from __future__ import annotations

import collections
import gc
import hashlib
import importlib
import json
import logging
import multiprocessing
import random
import signal
import subprocess
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from types import CodeType
from typing import Any, NamedTuple, TypeVar

from mutants_sites import Mutant
from peakfuzz._hooks import claim_tool, monitoring, nested_code
from peakfuzz._serve import Server
from peakfuzz._suite import Json
from peakfuzz.schedule import _suite
from peakfuzz.schedule._settings import Settings

T = TypeVar("T")
_SECONDS_FOR_A_CASE = 60


class Trial(NamedTuple):
    """A request, and what the stock worker did with it."""

    request: Json
    digest: bytes
    reached: frozenset[Mutant]


class Difference(NamedTuple):
    what: str
    case: Json | None = None


def generate_cases(peakfuzz: str, count: int) -> list[Json]:
    script = 'for seed in $(seq "$1"); do "$0" generate --seed "$seed" || exit; printf "\\0"; done'
    output = subprocess.run(["sh", "-c", script, peakfuzz, str(count)], stdout=subprocess.PIPE, check=True).stdout
    defaults, rng = Settings().defaults, random.Random(0)
    graphs = [json.loads(text) for text in output.split(b"\0")[:-1]]
    return [graph | {"settings": _draw_settings(graph, defaults, rng)} for graph in graphs]


def _draw_settings(graph: Json, defaults: Json, rng: random.Random) -> Json:
    sizes = [out.get("size", 0) for node in graph["nodes"] for out in node.get("outputs", ())]
    # By the type of the default: a switch, a share or factor, a size, or a limit that is off.
    values: dict[type, list[Any]] = {
        bool: [False, True],
        float: [0.0, 0.05, 0.5, 1.0, 2.0],
        int: [1, *sizes],
        type(None): [0, 1, 2, 5],
    }
    share = rng.choice([0, 0.25, 0.6])
    return {name: rng.choice(values[type(default)]) for name, default in defaults.items() if rng.random() < share}


class Comparison:
    def __init__(self, cases: list[Json], mutants: Sequence[Mutant]) -> None:
        self._cases = cases
        self._trials = _in_child(_record, cases, mutants)

    def cases_reaching(self, mutant: Mutant) -> int:
        return sum(any(mutant in trial.reached for trial in trials) for trials in self._trials)

    def difference(self, mutant: Mutant, patch: Path) -> Difference | None:
        work = []
        for case, trials in zip(self._cases, self._trials, strict=True):
            # The first request also plans the graph, for all that follow.
            chosen = trials if mutant in trials[0].reached else [trial for trial in trials if mutant in trial.reached]
            if chosen:
                work.append((case, [(trial.request, trial.digest) for trial in chosen]))
        try:
            return _in_child(_compare, work, patch)
        except BrokenProcessPool:
            return Difference("the worker dies or hangs")


def _in_child(function: Callable[..., T], *arguments: Any) -> T:
    gc.freeze()
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(function, *arguments).result()


def _start(patches: list[str]) -> Server:
    logging.disable()  # The passes log each exception that they raise.
    return Server(lambda: importlib.import_module("peakfuzz.schedule._suite").create(), patches)


def _requests(case: Json, methods: list[str], rng: random.Random) -> list[Json]:
    depth: dict[str, int] = {}
    ranks = []
    for node in case["nodes"]:
        rank = 1 + max((depth.get(name, 0) for name in (*node.get("reads", ()), *node.get("after", ()))), default=0)
        depth |= {out["name"]: rank for out in node.get("outputs", ())}
        ranks.append((rank, rng.random(), node["name"]))
    windows = [sorted(rng.choices(range(len(ranks)), k=2)) for _ in range(4)]
    return [
        {"method": "estimate", "windows": windows},
        {"method": "estimate", "windows": windows, "order": [name for _, _, name in sorted(ranks)]},
        *({"method": method} for method in methods),
    ]


def _digest(server: Server, request: Json, case: Json | None) -> bytes:
    reply = server.reply(request | ({"graph": case, "settings": case["settings"]} if case else {}))
    reply.pop("error", None)  # The type and the place of an exception count, but not its wording.
    return hashlib.sha256(json.dumps(reply, default=int).encode()).digest()[:8]


def _watch_lines(mutants: Sequence[Mutant]) -> set[Mutant]:
    """Returns a set that gains each mutant whose place is reached."""
    at_line = collections.defaultdict(list)
    for mutant in mutants:
        for line in mutant.reached_by:
            at_line[mutant.file, line].append(mutant)
    reached: set[Mutant] = set()

    def on_line(code: CodeType, line: int) -> Any:
        if (code.co_filename, line) not in at_line:
            return monitoring.DISABLE
        return reached.update(at_line[code.co_filename, line])

    tool = claim_tool("peakfuzz mutants")
    monitoring.register_callback(tool, monitoring.events.LINE, on_line)
    for function in _suite.create().code_under_test():
        for code in nested_code(function):
            monitoring.set_local_events(tool, code, monitoring.events.LINE)
    return reached


def _record(cases: list[Json], mutants: Sequence[Mutant]) -> list[list[Trial]]:
    reached = _watch_lines(mutants)
    server, rng = _start([]), random.Random(0)
    methods = [method["name"] for method in server.hello["methods"] if not method.get("sampled")]

    def trial(request: Json, case: Json | None) -> Trial:
        reached.clear()
        return Trial(request, _digest(server, request, case), frozenset(reached))

    return [
        [trial(request, None if i else case) for i, request in enumerate(_requests(case, methods, rng))]
        for case in cases
    ]


def _compare(work: list[tuple[Json, list[tuple[Json, bytes]]]], patch: Path) -> Difference | None:
    server = _start([str(patch)])
    for case, trials in work:
        signal.alarm(_SECONDS_FOR_A_CASE)
        for i, (request, digest) in enumerate(trials):
            if _digest(server, request, None if i else case) != digest:
                return Difference(f"{request['method']} answers differently", case)
    return None
