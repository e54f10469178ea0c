"""Internal: the worker's entry point, run as `python -B worker.py [--suite NAME] [--patch FILE]...`.

With `--confirm` alone, it is the Python side of `peakfuzz confirm`.
"""

import os
import sys

if __name__ == "__main__":
    import importlib.util

    # Load the package by its path, so that neither its folder nor the one above can shadow anybody's modules.
    folder = os.path.dirname(os.path.realpath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != folder]
    spec = importlib.util.spec_from_file_location("peakfuzz", os.path.join(folder, "__init__.py"))
    assert spec is not None and spec.loader is not None
    sys.modules["peakfuzz"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["peakfuzz"])

    if sys.argv[1:] == ["--confirm"]:
        from peakfuzz.confirm._driver import main
    else:
        from peakfuzz._serve import main

    main()
