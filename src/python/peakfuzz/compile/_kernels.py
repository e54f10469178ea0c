"""Internal: builds Inductor's own C++ kernels cheaply, and runs them apart from the worker.

They are scalar and unoptimized, and all those of a graph are built at once, when the first is called.
"""

import contextlib
import ctypes
import functools
import itertools
import json
import mmap
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

import torch
from torch._inductor import config
from torch._inductor.async_compile import AsyncCompile

from peakfuzz.compile import _runner
from peakfuzz.compile._prefix import PREFIX

_ARENA_BYTES = 1 << 30  # Only the pages that are used take memory.
_GUARD = b"\xa5" * 4096
_FROM_LIBM = re.compile(r"std::(exp|log|sqrt|pow|erf|sin|cos|tanh)")  # Linking it would slow every other case.
_LIBRARIES_PER_RUNNER = 500  # It never unloads one.
_FLAGS = ["-xc++", "-std=c++20", "-O0", "-pipe", "-shared", "-fPIC", "-nostdlib", "-nostdinc", "-fno-exceptions", "-w"]
_FLAGS += [
    "-fno-stack-protector",
    "-Wl,-z,defs",
]  # A kernel that needs a library must fail here, and not when it loads.


class CannotBuild(BaseException):
    """The kernel needs PyTorch's real header. It is no Exception, which the compiler would wrap."""


class KernelFault(Exception):
    """A kernel died, or wrote outside its buffers."""


def find_compiler() -> str | None:
    """The one that Inductor would use."""
    names = config.cpp.cxx if isinstance(config.cpp.cxx, (list, tuple)) else [config.cpp.cxx]
    return next(filter(None, map(shutil.which, filter(None, names))), None)


class CheapKernels:
    def __init__(self, compiler: str, scratch: str) -> None:
        self._compiler, self._scratch = compiler, scratch
        self._file, path = tempfile.mkstemp(dir=scratch)
        os.remove(path)
        os.ftruncate(self._file, _ARENA_BYTES)
        self._arena = mmap.mmap(self._file, 0)
        self._start = ctypes.addressof(ctypes.c_char.from_buffer(self._arena))
        self._runner: subprocess.Popen[bytes] | None = None
        self._numbers = itertools.count(1)
        self._unbuilt: list[str] = []
        self._libraries: dict[str, str] = {}  # By kernel source.

    @contextlib.contextmanager
    def installed(self) -> Iterator[None]:
        def defer(_self: Any, _types: Any, source: str) -> Callable[..., None]:
            self._unbuilt.append(source)
            return functools.partial(self._call, source)

        scalar = {"cpp.simdlen": 1, "cpp.vec_isa_ok": False, "cpp.threads": 1}
        with mock.patch.object(AsyncCompile, "cpp_pybinding", defer), config.patch(scalar):
            yield

    def forget(self) -> None:
        """Removes the libraries of a case. Until then, its further compiles share them."""
        for library in set(self._libraries.values()):
            os.remove(library)
        self._libraries.clear()
        self._unbuilt.clear()

    def _build(self) -> None:
        sources = [source for source in dict.fromkeys(self._unbuilt) if source not in self._libraries]
        self._unbuilt.clear()
        number = next(self._numbers)
        if number % _LIBRARIES_PER_RUNNER == 0:
            self._stop_runner()
        library = os.path.join(self._scratch, f"kernels-{os.getpid()}-{number}.so")
        bodies = [
            re.sub(r"\bkernel\(", _symbol(s) + "(", re.sub(r"(?m)^\s*#include.*", "", s), count=1) for s in sources
        ]
        command = [
            self._compiler,
            *_FLAGS,
            "-o",
            library,
            "-",
            *(["-lm"] if _FROM_LIBM.search("".join(bodies)) else []),
        ]
        built = subprocess.run(command, input="".join([PREFIX, *bodies]), text=True, capture_output=True)
        if built.returncode != 0:
            raise CannotBuild(built.stderr)
        self._libraries |= dict.fromkeys(sources, library)

    def _call(self, source: str, *arguments: Any) -> None:
        """Copies each storage into the arena, between guards, and back again."""
        if source not in self._libraries:
            self._build()
        tensors = [argument for argument in arguments if isinstance(argument, torch.Tensor)]
        sizes = {s.data_ptr(): s.nbytes() for s in (tensor.untyped_storage() for tensor in tensors)}
        places, guards, end = {}, [0], len(_GUARD)
        for address, size in sizes.items():
            places[address] = end
            guards.append(end + size)
            end = -(-(end + size + len(_GUARD)) // 64) * 64
        if end > _ARENA_BYTES:
            raise CannotBuild("its buffers are too large")
        for guard in guards:
            self._arena[guard : guard + len(_GUARD)] = _GUARD
        for address, size in sizes.items():
            ctypes.memmove(self._start + places[address], address, size)

        def passed(value: Any) -> Any:
            if not isinstance(value, torch.Tensor):
                return int(value)
            return [places[value.untyped_storage().data_ptr()] + value.storage_offset() * value.element_size()]

        self._run([self._libraries[source], _symbol(source), list(map(passed, arguments))])
        if any(self._arena[guard : guard + len(_GUARD)] != _GUARD for guard in guards):
            raise KernelFault("a kernel writes outside its buffers")
        for address, size in sizes.items():
            ctypes.memmove(address, self._start + places[address], size)

    def _run(self, call: list[Any]) -> None:
        if self._runner is None:
            command = [sys.executable, "-I", "-S", _runner.__file__, str(self._file)]
            self._runner = subprocess.Popen(command, 0, None, subprocess.PIPE, subprocess.PIPE, pass_fds=[self._file])
        assert self._runner.stdin is not None and self._runner.stdout is not None
        try:
            self._runner.stdin.write(json.dumps(call).encode() + b"\n")
            if not self._runner.stdout.read(1):
                raise KernelFault("a kernel fails an assertion or crashes")
        except BaseException:
            self._stop_runner()  # It may be in a kernel that hangs.
            raise

    def _stop_runner(self) -> None:
        if self._runner is not None:
            with self._runner:
                self._runner.kill()
            self._runner = None


def _symbol(source: str) -> str:
    return f"kernel_{hash(source) & (1 << 63) - 1}"
