"""Internal: the process in which cheap kernels run, so that one which crashes or writes astray harms nothing else.

It needs no PyTorch. It maps the shared file whose descriptor is its argument. Each line of its input is a library, a
function and the arguments, of which a pointer is `[offset]` in that file. It answers each with an empty line.
"""

import ctypes
import json
import mmap
import sys


def main() -> None:
    arena = mmap.mmap(int(sys.argv[1]), 0)
    start = ctypes.addressof(ctypes.c_char.from_buffer(arena))
    for line in sys.stdin:
        library, function, arguments = json.loads(line)
        numbers = (start + value[0] if isinstance(value, list) else value for value in arguments)
        ctypes.CDLL(library)[function](*map(ctypes.c_int64, numbers))
        print(flush=True)


if __name__ == "__main__":
    main()
