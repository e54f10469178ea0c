"""Records the graphs that Inductor schedules. `capture` and `Capture` are public, as `peakfuzz.capture`."""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from peakfuzz._capture._folders import POST_FUSION, Folders
from peakfuzz._capture._recorder import Recorder, warn


class Capture:
    """What a `capture` block has recorded so far."""

    def __init__(self, folders: Folders) -> None:
        self._folders = folders

    @property
    def graphs(self) -> list[Path]:
        """The graph file of each compile, after fusion, in the order of the compiles."""
        return [folder / POST_FUSION for folder in self._folders.made if (folder / POST_FUSION).exists()]


@contextlib.contextmanager
def capture(out: str | os.PathLike[str], *, save_compile: bool = False, recompile: bool = True) -> Iterator[Capture]:
    """Records in the folder `out` each graph that is compiled inside the block, on any thread.

    A backward graph is compiled by the first `backward()`, so that belongs inside the block too.

    `save_compile` also keeps the FX graph, the compiler's arguments and the generated code. With `recompile`, functions
    that were compiled before the block are compiled again when it calls them, since they would leave no graph.
    """
    folders = Folders(Path(out))
    folders.root.mkdir(parents=True, exist_ok=True)
    if recompile and "torch._dynamo" in sys.modules:
        sys.modules["torch._dynamo"].reset_code_caches()
    recorder = Recorder(folders, save_compile)
    recorder.attach()
    try:
        yield Capture(folders)
    finally:
        recorder.detach()
    if not folders.made:
        warn(f"Inductor scheduled no graph inside the block, so nothing was captured in {str(folders.root)!r}")


def capture_until_exit(out: str, save_compile: bool) -> None:
    """Internal: what `peakfuzz capture` starts in each process of its command."""
    Recorder(Folders(Path(out)), save_compile).attach()
