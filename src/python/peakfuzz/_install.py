"""Internal: tells installs of PyTorch apart by their code, since a mended one states the version of the stock one."""

import hashlib
import importlib
import os

# The compiler after tracing, and what it builds on.
_PACKAGES = ("_inductor", "_functorch", "_higher_order_ops", "_subclasses", "fx")


def digest() -> str:
    """A hash of the sources of those packages, which does not depend on where they are."""
    hashed = hashlib.sha256()
    for package in _PACKAGES:
        for root in importlib.import_module(f"torch.{package}").__path__:
            walked = os.walk(root, followlinks=True)
            for path in sorted(
                os.path.join(f, name) for f, _, names in walked for name in names if name.endswith(".py")
            ):
                with open(path, "rb") as source:
                    hashed.update(os.fsencode(path.removeprefix(root)) + b"\0" + source.read() + b"\0")
    return hashed.hexdigest()[:16]
