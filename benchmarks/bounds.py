"""The parts that measure how long a command can take: `check` on a large graph, and every command after a signal."""

import json
import resource
import shlex
import signal
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from common import Setup, TargetResult, at_most, duration, give_up, print_table, run_json, times
from sharded_graph import sharded_graph

CHECKED_NODES = (400, 4_000)
LARGE_CASES = {"schedule": 20_000, "program": 2_500, "metadata": 2_000}  # The last two generate none larger.
HUGE_NODES = 1_000_000
RAISE = "reorder_communication_preserving_peak_memory"


def write_graph(setup: Setup, nodes: int) -> Path:
    path = setup.folder / f"sharded-{nodes}.json"
    path.write_text(json.dumps(sharded_graph(nodes)))
    return path


def cpu_seconds(*command: object) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run_json(*command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def check_time(setup: Setup) -> list[TargetResult]:
    """Each time is the least of three."""
    command = [setup.peakfuzz, "check", "--json", "--out", setup.folder / "checked"]
    graphs = [write_graph(setup, nodes) for nodes in CHECKED_NODES]
    small, large = (min(cpu_seconds(*command, graph) for _ in range(3)) for graph in graphs)
    header = [*(f"{nodes:,} nodes" for nodes in CHECKED_NODES), "Ratio"]
    print_table(header, [[duration(small), duration(large), times(large / small)]])
    return [
        at_most("`check` on ten times the nodes", 120, large / small),
        TargetResult("`check` on 4,000 nodes", "under 10 s", duration(large), large < 10),
    ]


def long_commands(setup: Setup) -> list[Sequence[object]]:
    """`list` has no large input, and `capture` ends when its command does."""
    huge, large = write_graph(setup, HUGE_NODES).name, write_graph(setup, 20_000).name
    (setup.folder / "corpus").mkdir()
    (setup.folder / "corpus" / huge).hardlink_to(setup.folder / huge)
    flags = ["--seed", 1, "--runs", 500, "--fail-fast", "--json", "--out", setup.folder / "found"]
    summary = run_json(setup.peakfuzz, "fuzz", "--plant", "last-user-stale", *flags, exit_codes=(1,))
    finding = Path(summary["findings"][0]["path"])
    (finding / "case.json").unlink()
    (finding / "case.json").hardlink_to(setup.folder / huge)
    campaign = ["--time", "1h", "--seed", 1]
    return [
        *(["check", graph] for graph in (large, huge)),
        *(["minimize", graph, "--plant", "last-user-stale", "-o", "small.json"] for graph in (large, huge)),
        *(["fuzz", *campaign, "--suite", suite, "--nodes", nodes] for suite, nodes in LARGE_CASES.items()),
        ["fuzz", *campaign, "--nodes", HUGE_NODES],
        ["fuzz", *campaign, "--nodes", 20_000, "--engine", "libfuzzer"],
        ["fuzz", *campaign, "--python", setup.python],
        ["diff", *campaign, "--nodes", 20_000, "--plant", "last-user-stale"],
        ["replay", finding],
        ["confirm", finding, "--python", setup.python],
        ["report", "found"],
        ["merge", "corpus", "--out", "merged"],
        ["corpus", "prune", "corpus"],
        ["inspect", huge],
        ["reorder", huge, "--method", RAISE],
        ["reorder", huge, "--method", "optimal", "--time", "1h"],
        ["estimate", huge],
        ["export", huge],
        ["import", huge, "--out", "imported"],
        ["generate", "--nodes", 5_000_000, "--seed", 1],
    ]


def seconds_to_end(setup: Setup, command: list[str], delay: float, number: int) -> float | None:
    """None if the command ended before the signal."""
    quiet = subprocess.DEVNULL
    with subprocess.Popen([setup.peakfuzz, *command], cwd=setup.folder, stdout=quiet, stderr=quiet) as process:
        time.sleep(delay)
        if process.poll() is not None:
            return None
        start = time.monotonic()
        process.send_signal(number)
        try:
            process.wait(30)
        except subprocess.TimeoutExpired:
            process.kill()
        return time.monotonic() - start


def signals(setup: Setup) -> list[TargetResult]:
    """Goes by the wall clock. The early signal comes while a huge file is read, and the late one after that."""
    rows, slowest = [], 0.0
    for words in long_commands(setup):
        command = list(map(str, words))
        early, late = (seconds_to_end(setup, command, *when) for when in ((0.3, signal.SIGINT), (6, signal.SIGTERM)))
        if early is None:
            give_up(f"{shlex.join(command)} ended before it could be interrupted")
        slowest = max(slowest, early, late or 0)
        shown = " ".join(Path(word).name for word in command)
        rows.append([f"`{shown}`", duration(early), "had ended" if late is None else duration(late)])
    print_table(["Command", "SIGINT at 0.3 s", "SIGTERM at 6 s"], rows)
    return [TargetResult("From a signal to the end of any command", "under 2 s", duration(slowest), slowest < 2)]
