"""Internal: relatives of a case, in which a real compile is likelier to show its fault."""

import copy
import random
from collections.abc import Iterator

from peakfuzz._suite import Json


def with_visible_writes(case: Json) -> Json:
    """Replaces each all-reduce, which changes no number on the fake process group, by a write and an all-gather."""
    tensors = {t["name"]: t for t in case["inputs"] + [t for op in case["operations"] for t in op.get("results", [])]}
    operations: list[Json] = []
    outputs = list(case["outputs"])
    gathering: dict[str, str] = {}
    for operation in case["operations"]:
        name = operation.get("writes", [None])[0]
        if operation["kind"] == "all_reduce":
            gathered = gathering[name] = f"{max(tensors, key=len)}-{len(operations)}"
            result = {"name": gathered, "elements": 2 * tensors[name]["elements"]}
            result |= {key: tensors[name][key] for key in ("dtype", "device") if key in tensors[name]}
            operations += [operation | {"kind": "write"}, {"kind": "all_gather", "reads": [name], "results": [result]}]
            outputs.append(gathered)
        else:
            is_its_wait = operation["kind"] == "wait" and name in gathering
            operations.append(operation | {"writes": [gathering.pop(name)]} if is_its_wait else operation)
    return case | {"operations": operations, "outputs": outputs}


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
