"""Internal: the command that the binary starts for `peakfuzz.check`, as `python -I -S bridge.py FOLDER`.

It hands its standard streams to the process that called `check`, and then exits as the worker that got them does.
"""

import json
import os
import signal
import socket
import sys

_GONE = (
    "this finding came from peakfuzz.check(), whose function lived in the test's process. "
    "Run it again with peakfuzz.check(function, cases=[FINDING])."
)

if __name__ == "__main__":
    caller = socket.socket(socket.AF_UNIX)
    try:
        os.chdir(sys.argv[1])  # A socket's path must be short.
        caller.connect("socket")
    except OSError:
        print(json.dumps({"protocol": 1, "unavailable": _GONE}), flush=True)
        sys.exit(3)
    socket.send_fds(caller, [b"."], [0, 1, 2])
    code = int(caller.recv(16) or 1)
    if code < 0:
        if -code != signal.SIGKILL:
            signal.signal(-code, signal.SIG_DFL)
        os.kill(os.getpid(), -code)
    sys.exit(code)
