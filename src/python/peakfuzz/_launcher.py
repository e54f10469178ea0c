"""Internal: starts the binary, with this interpreter as its default for `--python`."""

import os
import shutil
import signal
import sys
from typing import NoReturn


def find_binary() -> str:
    """The wheel's own. The package alone, as in a checkout, takes $PEAKFUZZ or else the one on PATH."""
    own = os.path.join(os.path.dirname(os.path.abspath(__file__)), "bin", "peakfuzz")
    found = own if os.path.exists(own) else shutil.which(os.environ.get("PEAKFUZZ") or "peakfuzz")
    if found is None:
        raise FileNotFoundError("no peakfuzz binary was found: install the wheel, or name one in $PEAKFUZZ")
    return found


def main() -> NoReturn:
    # Python ignores SIGPIPE, and a program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        os.execve(find_binary(), ["peakfuzz", *sys.argv[1:]], {"PEAKFUZZ_PYTHON": sys.executable, **os.environ})
    except OSError as error:
        print(f"peakfuzz: {error}", file=sys.stderr)
        sys.exit(3)
