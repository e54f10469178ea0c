"""Runs each script as a program, with its output in SCRIPT.log. They are forked, since torch is slow to import."""

import os
import runpy
import sys
import warnings

import torch._inductor.graph  # noqa: F401

warnings.simplefilter("ignore", DeprecationWarning)
for script in sys.argv[1:]:
    if os.fork() == 0:
        os.dup2(os.open(script + ".log", os.O_WRONLY | os.O_CREAT), 2)
        sys.argv = [script]
        try:
            runpy.run_path(script, run_name="__main__")
        except SystemExit:
            sys.stderr.flush()
        os._exit(0)
    os.wait()
