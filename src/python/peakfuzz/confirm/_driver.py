"""Internal: the process that `peakfuzz confirm` starts. It reads one job, asks questions, and gives its answer."""

import contextlib
import dataclasses
import gc
import importlib
import importlib.util
import json
import os
import traceback
from collections.abc import Callable
from typing import NoReturn

from peakfuzz._install import digest
from peakfuzz._patches import Patches
from peakfuzz._serve import _claim_standard_streams, _import_torch, _leave, _send
from peakfuzz._suite import Json, Unavailable
from peakfuzz.confirm._job import Confirmation, Job, Untrusted

# What every compile imports. Each script runs in a fork of this process, and so finds them loaded.
_PRELOADED = [
    "torch._dynamo",
    "torch._inductor.compile_fx",
    "torch._inductor.codegen.cpp",
    "torch._inductor.fx_passes.joint_graph",
    "torch.distributed._functional_collectives",
]


def preload() -> None:
    for name in _PRELOADED:
        with contextlib.suppress(ImportError):  # This PyTorch does without it.
            importlib.import_module(name)


def _confirm(request: Json, ask: Callable[[Json], Json]) -> Json:
    # Compiles leave files behind, and a pool of compile workers would outlive a script.
    os.environ.setdefault("TORCHINDUCTOR_CACHE_DIR", os.path.join(request["scratch"], "inductor"))
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    gc.disable()
    patches = Patches(request["patches"]).sources
    version = _import_torch()
    suite = request["finding"]["suite"]
    if not all(map(importlib.util.find_spec, (f"peakfuzz.{suite}", f"peakfuzz.{suite}._confirm"))):
        verdict = Confirmation(None, f"A finding of the {suite} suite has nothing to confirm; run its repro.py.")
    else:
        preload()
        gc.freeze()
        gc.enable()
        job = Job(request, patches, ask)
        verdict = importlib.import_module(f"peakfuzz.{suite}._confirm").confirm(job)
    about = {"why": " ".join(verdict.why.split()), "target": f"torch {version}", "digest": digest()}
    return dataclasses.asdict(verdict) | about


def main() -> NoReturn:
    incoming, outgoing = _claim_standard_streams()

    def ask(question: Json) -> Json:
        _send(outgoing, question)
        return dict(json.loads(incoming.readline()))

    try:
        _send(outgoing, {"verdict": _confirm(json.loads(incoming.readline()), ask)})
    except Untrusted as error:
        _send(outgoing, {"untrusted": str(error)})
    except Unavailable as error:
        _send(outgoing, {"unavailable": str(error)})
    except Exception as error:
        traceback.print_exc()
        _send(outgoing, {"unavailable": f"cannot write a program for this finding: {type(error).__name__}: {error}"})
    _leave(0)
