"""Internal: relatives of a case, in which a real compile is likelier to show its fault."""

import copy
import random
from collections.abc import Iterator

from peakfuzz._suite import Json


def in_locality_order(case: Json) -> Iterator[Json]:
    """Variants with other sizes, in the order that `reorder_for_locality` gives: each operation next to its user."""
    operations: list[Json] = []
    for operation in reversed(case["operations"]):
        results = {tensor["name"] for tensor in operation.get("results", [])}
        users = (i for i, user in enumerate(operations) if results & {*user.get("reads", []), *user.get("writes", [])})
        operations.insert(0 if operation.get("reads") or operation.get("writes") else next(users, 0), operation)
    choices = random.Random(0)
    for _ in range(24):
        resized = copy.deepcopy(operations)
        for operation in resized:
            for tensor in operation.get("results", []) if operation["kind"] in ("fallback", "compute") else []:
                tensor["elements"] *= choices.choice([1, 8])
        yield case | {"operations": resized}
