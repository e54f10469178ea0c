"""Internal: arranges the addresses that an edit gets. A repro.py quotes this."""

from __future__ import annotations

import sys
from typing import Any


def reuse_addresses(node: Any, old: list[Any]) -> bool:
    """Frees the node's old args and kwargs, and copies the new ones until the allocator puts them in their place."""
    for name, content in ("_args", list(node.args)), ("_kwargs", dict(node.kwargs)):
        kind, address, copies = type(old[0]), id(old[0]), [None]
        if sys.getrefcount(old[0]) > 2:
            return True  # Whoever holds on to them is safe from this.
        del old[0]
        while id(copies[-1]) != address:
            if len(copies) > 2_000_000:
                return False
            copies.append(kind(content))
        setattr(node, name, copies[-1])
    return True
