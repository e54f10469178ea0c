"""Internal: `peakfuzz capture` puts this folder first on PYTHONPATH, so each Python of its command starts here.

Until Inductor is imported it imports nothing new, since an early import could shadow a module of the script's.
"""

import os
import sys

_HERE = os.path.dirname(os.path.abspath(__file__))
_OUT = os.environ.get("PEAKFUZZ_CAPTURE_OUT", "")
_SAVE_COMPILE = os.environ.get("PEAKFUZZ_CAPTURE_SAVE_COMPILE") == "1"
_VERDICTS = os.environ.get("PEAKFUZZ_DIAGNOSE_VERDICTS", "")


class _StartWithInductor:
    """A finder that finds nothing. It only notices the import."""

    started = False

    def find_spec(self, name: str, _path: object = None, _target: object = None) -> None:
        if name != "torch._inductor" or self.started:
            return
        self.started = True
        # Our package comes last on the path, so that a script still gets an installed peakfuzz.
        sys.path.append(os.path.normpath(os.path.join(_HERE, "../../..")))
        try:
            from peakfuzz._capture import capture_until_exit
            from peakfuzz._diagnose import diagnose_until_exit

            if _VERDICTS:
                diagnose_until_exit(_OUT, _VERDICTS)
            else:
                capture_until_exit(_OUT, _SAVE_COMPILE)
        except Exception as error:
            sys.stderr.write(f"peakfuzz: cannot capture in this process: {error!r}\n")
        finally:
            sys.path.pop()


def _run_the_hidden_sitecustomize() -> None:
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != _HERE]
    ours = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", ours)


if __name__ == "sitecustomize":
    if _OUT:
        sys.meta_path.insert(0, _StartWithInductor())
    _run_the_hidden_sitecustomize()
