"""Internal: the serving loop that all suites share. docs/protocol.md specifies the messages."""

import argparse
import gc
import importlib
import json
import os
import sys
import traceback
from collections.abc import Callable
from typing import BinaryIO, NoReturn, Protocol

from peakfuzz._coverage import Coverage
from peakfuzz._failures import describe_failure
from peakfuzz._fixing import catalogue
from peakfuzz._install import digest
from peakfuzz._patches import Patches
from peakfuzz._suite import Json, Suite, Unavailable, Unsupported

_ADVICE = (
    "Pass --python with an interpreter that has PyTorch 2.9 or later. In a checkout, `tools/torch 2.14.1` makes one."
)
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False, default=int).encode


class Responder(Protocol):
    hello: Json

    def reply(self, request: Json) -> Json: ...


class Server:
    def __init__(
        self, create: Callable[[], Suite], patch_files: list[str], bugs: tuple[str, str] | None = None
    ) -> None:
        """`bugs` has the folder of the catalogue, and the suite's name."""
        self._patches = Patches(patch_files)
        version = _import_torch()
        try:
            self._suite = create()
        except Exception as error:
            traceback.print_exc()
            why = str(error) if isinstance(error, Unsupported) else f"{type(error).__name__}: {error}"
            raise Unavailable(f"PyTorch {version} in {sys.executable} is not supported: {why}. {_ADVICE}") from error
        # Inductor does the same before it compiles a graph.
        sys.setrecursionlimit(max(sys.getrecursionlimit(), 2000))
        self._patches.run()
        self._bugs = catalogue.current = catalogue.Catalogue(*bugs, self._patches.compiled) if bugs else None
        fields = self._suite.attach(self._patches)
        self._patches.reset_counts()  # Only the cases count, not the probes of `attach`.
        self._coverage = Coverage([*self._suite.code_under_test(), *self._patches.code])
        self.hello: Json = {"protocol": 1, "name": "torch", "version": version, "digest": digest(), **fields}
        self.hello["extensions"] += ["batch", "repro", "status", *(["fixes"] if bugs else [])]
        if Coverage.AVAILABLE:
            self.hello["extensions"].append("coverage")
        else:
            self.hello["not_tested"].append({"what": "branch coverage", "why": "it needs Python 3.12 or later"})

    def reply(self, request: Json) -> Json:
        operation = request.get("op")
        if catalogue.use(request.get("fixes", [])):
            self._suite.forget_code()
        if operation == "fit" and self._bugs:
            return self._bugs.fit()
        if operation == "diff" and self._bugs:
            return {"diff": self._bugs.diff(request["names"])}
        if operation is None:
            return self._run_case(request)
        if operation == "status":
            status = self._patches.report()
            if request.get("cover"):
                status["coverage"] = self._coverage.report()
            return status
        if operation == "repro":
            self._coverage.switch(on=False)
            try:
                return {"script": self._suite.repro(request)}
            except Exception as error:
                return {"unsupported": f"cannot write a script: {type(error).__name__}: {error}"}
        return {"unsupported": f"unknown op {operation!r}"}

    def _run_case(self, request: Json) -> Json:
        cover = bool(request.get("cover"))
        self._coverage.switch(on=cover)
        try:
            reply = self._suite.answer(request)
        except (Exception, SystemExit) as error:
            reply = describe_failure(error, self._suite.is_stand_in, self._patches.files)
        if cover:
            reply["covered"] = self._coverage.take()
        return reply


def _import_torch() -> str:
    try:
        return str(importlib.import_module("torch").__version__)
    except Exception as error:
        raise Unavailable(f"{sys.executable} cannot import torch ({error}). {_ADVICE}") from error


def _claim_standard_streams() -> tuple[BinaryIO, BinaryIO]:
    """Moves the protocol to private descriptors, out of reach of a pass that prints or reads."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return requests, replies


def _send(replies: BinaryIO, message: Json) -> None:
    replies.write(_encode(message).encode() + b"\n")
    replies.flush()


def _leave(status: int) -> NoReturn:
    # Tearing PyTorch down takes most of a second, and a patch's threads could block it for good.
    sys.stderr.flush()
    os._exit(status)


def main() -> NoReturn:
    parser = argparse.ArgumentParser(description="peakfuzz's PyTorch worker. It speaks JSON lines.")
    parser.add_argument("--suite", default="schedule", help="a package whose _suite.py has create()")
    parser.add_argument("--patch", action="append", default=[], metavar="FILE")
    parser.add_argument("--bugs", metavar="FOLDER", help="the catalogue, whose fixes a request may then ask for")
    arguments = parser.parse_args()
    bugs = (arguments.bugs, arguments.suite) if arguments.bugs else None
    module = f"peakfuzz.{arguments.suite}._suite"
    serve(lambda: Server(lambda: importlib.import_module(module).create(), arguments.patch, bugs))


def serve(start: Callable[[], Responder]) -> NoReturn:
    requests, replies = _claim_standard_streams()

    # PyTorch's million long-lived objects would otherwise be walked by every full collection.
    gc.disable()
    try:
        server = start()
    except Unavailable as error:
        _send(replies, {"protocol": 1, "name": "torch", "methods": [], "unavailable": str(error)})
        _leave(3)
    gc.freeze()
    gc.set_threshold(20_000)
    gc.enable()

    try:
        _send(replies, server.hello)
        for line in requests:
            if line.strip():
                request = json.loads(line)
                _send(replies, {"id": request.get("id"), **server.reply(request)})
    except (BrokenPipeError, KeyboardInterrupt):
        _leave(1)
    _leave(0)
