"""Runs the real worker, and writes down where its CPU time goes between its first case and the end of the campaign.

Usage: sampled_worker.py REPORT WORKER.py ARGUMENT...
"""

from __future__ import annotations

import collections
import importlib
import json
import os
import signal
import sys
import time
from pathlib import Path
from types import FrameType
from typing import Any

REPORT, WORKER = sys.argv[1:3]
PACKAGE = os.path.dirname(os.path.realpath(WORKER)) + "/"
UNDER_TEST = ("/torch/_inductor/memory.py", "/torch/_inductor/comms.py")

samples: collections.Counter[str] = collections.Counter()


def owner(frame: FrameType | None) -> str:
    """Says whose code is running. Time in the standard library counts for the code that called it."""
    in_torch = False
    while frame is not None and not frame.f_code.co_filename.startswith(PACKAGE):
        if frame.f_code.co_filename.endswith(UNDER_TEST):
            return "passes"
        in_torch |= "/torch/" in frame.f_code.co_filename
        frame = frame.f_back
    return "other_torch" if in_torch else "peakfuzz"


def cpu_seconds() -> dict[str, float]:
    fields = Path(f"/proc/{os.getppid()}/stat").read_text().rpartition(")")[2].split()
    return {"worker": time.process_time(), "harness": (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")}


def watch(server: Any) -> None:
    reply = server.reply
    start: dict[str, float] = {}

    def first_reply(self: Any, request: Any) -> Any:
        start.update(cpu_seconds())
        signal.signal(signal.SIGPROF, lambda _signal, frame: samples.update([owner(frame)]))
        signal.setitimer(signal.ITIMER_PROF, 0.002, 0.002)
        server.reply = later_reply
        return reply(self, request)

    def later_reply(self: Any, request: Any) -> Any:
        if request.get("op") == "status":
            spent = {name: now - start[name] for name, now in cpu_seconds().items()}
            Path(REPORT).write_text(json.dumps({"seconds": spent, "samples": samples}))
        return reply(self, request)

    server.reply = first_reply


if __name__ == "__main__":
    sys.argv = sys.argv[2:]
    sys.path[0] = str(Path(PACKAGE).parent)
    serving = importlib.import_module("peakfuzz._serve")
    watch(serving.Server)
    serving.main()
