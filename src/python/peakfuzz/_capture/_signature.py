"""Internal: tells this user's saved compiles from somebody else's, which could run anything.

A signature is keyed with a secret in the user's state folder, so it survives copying, and nobody else can make one.
"""

import contextlib
import hashlib
import hmac
import os
import secrets
import tempfile
from pathlib import Path

from peakfuzz._capture import _folders

_SECRET_BYTES = 32


def sign(folder: Path) -> None:
    # Without a place for the secret, the capture is still of use with --trust.
    with contextlib.suppress(OSError):
        _folders.write(folder / _folders.SIGNATURE, _signature(folder))


def is_own(folder: Path) -> bool:
    try:
        return (folder / _folders.SIGNATURE).read_bytes() == _signature(folder)
    except OSError:
        return False


def _signature(folder: Path) -> bytes:
    # compile.json holds Inductor's configuration, which can name a program to run.
    files = _folders.saved_graph(folder), folder / _folders.COMPILE
    hashes = (hashlib.sha256(file.read_bytes()).digest() for file in files)
    return hmac.new(_secret(), b"".join(hashes), "sha256").hexdigest().encode()


def _secret() -> bytes:
    state = os.environ.get("XDG_STATE_HOME", "")
    path = Path(state if os.path.isabs(state) else os.path.expanduser("~/.local/state"), "peakfuzz/captures.key")
    if not path.is_absolute():
        raise OSError("this user has no home")
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        # The file appears whole, and only its owner can read it. Of the ranks that make it at once, one wins.
        with tempfile.NamedTemporaryFile(dir=path.parent, buffering=0) as staged, contextlib.suppress(FileExistsError):
            staged.write(secrets.token_bytes(_SECRET_BYTES))
            os.link(staged.name, path)
    secret = path.read_bytes()
    if len(secret) < _SECRET_BYTES:
        raise OSError(f"{path} is cut short")
    return secret
