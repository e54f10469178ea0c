"""Measures how smooth a graph's page is: the CPU time of the browser's main thread for each kind of action.

usage: tools/env python tools/experiments/page_frames.py DIR/index.html
"""

import statistics
import sys
from collections.abc import Callable
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tests"))
from browser import NEXT_FRAME, Browser

FRAME_MS = 1000 / 60
REPEATS = 12


def main() -> None:
    page = Browser()
    page.call("Performance.enable", timeDomain="threadTicks")

    def busy_ms() -> float:
        metrics = page.call("Performance.getMetrics")["metrics"]
        return 1000 * next(float(metric["value"]) for metric in metrics if metric["name"] == "TaskDuration")

    def measure(name: str, action: Callable[[int], object]) -> None:
        times = []
        for turn in range(REPEATS):
            before = busy_ms()
            action(turn)
            page.run(NEXT_FRAME)
            times.append(busy_ms() - before)
        median = statistics.median(times)
        print(f"{name:<20} median {median:5.1f} ms ({median / FRAME_MS:.2f} frames), worst {max(times):5.1f} ms")

    try:
        page.open(Path(sys.argv[1]))
        print(f"{'opening':<20} {busy_ms():.0f} ms")
        measure("hovering", lambda turn: page.hover(".area", (turn + 0.5) / REPEATS))
        measure("choosing a step", lambda turn: page.click(".area", (turn + 0.5) / REPEATS))
        measure("choosing a method", lambda turn: page.click("button.method", index=(turn + 1) % 4))
        measure("zooming", lambda _: page.drag(".area", 0.1, 0.9))
        page.point(".scroller")
        measure("scrolling lifetimes", lambda _: page.run("document.querySelector('.scroller').scrollTop += 3000"))
    finally:
        page.close()


if __name__ == "__main__":
    main()
