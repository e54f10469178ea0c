"""The plain loop that the compile suite is compared with. It runs on PyTorch: plain_compiles.py FOLDER.

The folder has a file for each case, which defines `program`, `inputs` and `run`. It prints the CPU seconds for each.
"""

import json
import os
import sys
import tempfile
import warnings
from pathlib import Path

import torch

from peakfuzz.compile import _operations


def cpu_seconds() -> float:
    return sum(os.times()[:4])


def compare(source: str) -> None:
    names = vars(_operations).copy()
    exec(source, names)
    torch._dynamo.reset()
    try:
        for function in (names["program"], torch.compile(names["program"], fullgraph=True)):
            names["run"](function, *names["inputs"]())
    except Exception as error:
        print(type(error).__name__, file=sys.stderr)


def main() -> None:
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    torch._inductor.config.compile_threads = 1  # A pool's time would not be counted.
    first, *rest = (path.read_text() for path in sorted(Path(sys.argv[1]).iterdir()))
    with tempfile.TemporaryDirectory() as cache:
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = cache
        compare(first)  # It pays for imports, the precompiled header and the tests of the compiler.
        start = cpu_seconds()
        for source in rest:
            compare(source)
    print(json.dumps((cpu_seconds() - start) / len(rest)))


if __name__ == "__main__":
    main()
