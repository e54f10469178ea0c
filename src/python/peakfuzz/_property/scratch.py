"""Internal: a temporary folder that the binary clears if this process is killed. src/base/scratch.h has the rules."""

import contextlib
import fcntl
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    boot = Path("/proc/sys/kernel/random/boot_id").read_text()[:8]
    # It is locked under another name first, so that nobody can take it for abandoned.
    made = Path(tempfile.mkdtemp()).absolute()
    lock = os.open(made, os.O_RDONLY)
    with contextlib.suppress(OSError):  # Where there are no locks, nothing is cleared either.
        fcntl.flock(lock, fcntl.LOCK_EX)
    folder = made.rename(made.with_name(f"peakfuzz-{boot}-{secrets.token_hex(3)}"))
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        os.close(lock)
