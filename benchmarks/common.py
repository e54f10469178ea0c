"""What the parts of the comparison share."""

import json
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

Json = dict[str, Any]
HERE = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Setup:
    peakfuzz: str
    graph_bench: str
    functions: str
    python: str
    known: str
    folder: Path  # For scratch files.
    patience: float
    torch_nodes: int
    minutes: float


@dataclass(frozen=True)
class TargetResult:
    measure: str
    target: str
    result: str
    met: bool


def at_least(measure: str, target: float, result: float, note: str = "") -> TargetResult:
    return TargetResult(measure, f"at least {target:,}x", f"{times(result)} {note}".strip(), result >= target)


def at_most(measure: str, target: float, result: float, note: str = "") -> TargetResult:
    return TargetResult(measure, f"at most {target:,}x", f"{times(result)} {note}".strip(), result <= target)


def give_up(why: str) -> NoReturn:
    print(f"benchmark: {why}", file=sys.stderr)
    sys.exit(3)


def run_json(*command: object, exit_codes: Sequence[int] = (0,)) -> Any:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if done.returncode not in exit_codes:
        give_up(f"{command[0]} exited with {done.returncode}:\n{done.stderr}")
    return json.loads(done.stdout or "null")


def figure(value: float) -> str:
    """Rounds to about three significant digits."""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def times(ratio: float) -> str:
    return f"{figure(ratio)}x"


def duration(seconds: float) -> str:
    unit, scale = next((pair for pair in (("s", 1), ("ms", 1e3), ("µs", 1e6)) if seconds * pair[1] >= 1), ("ns", 1e9))
    return f"{figure(seconds * scale)} {unit}"


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    print(f"\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(row)} |")
