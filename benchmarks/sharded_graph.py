"""A large graph of a sharded model, in which the iterative passes make a move for many pairs of nodes."""

import random
from collections.abc import Iterable
from typing import Any


def sharded_graph(count: int) -> dict[str, Any]:
    """One node in twenty gathers a weight, and the second half reads back what the first half made."""
    chance = random.Random(1)
    inputs: list[dict[str, Any]] = [{"name": "x", "size": 4096}]
    nodes: list[dict[str, Any]] = []
    values, weight = ["x"], ""

    def add(kind: str, reads: Iterable[str], output: dict[str, Any], **fields: int) -> str:
        name = f"b{len(nodes)}"
        outputs = [{"name": name, **output}]
        nodes.append({"name": f"op{len(nodes)}", "kind": kind, "reads": sorted(reads), "outputs": outputs, **fields})
        return name

    while (step := len(nodes)) < count:
        if step % 20 == 0:
            inputs.append({"name": f"w{step}", "size": chance.randint(1, 64) * 1024, "freeable": False})
            full = add("collective", [f"w{step}"], {"size": chance.randint(1, 64) * 8192}, runtime_ns=5000)
            weight = add("wait", [full], {"mutates": full})
            continue
        reads = {values[-1], chance.choice(values[-8:]), *([weight] if step % 20 in (2, 9) else [])}
        if step > count / 2 and chance.random() < 0.3:
            reads.add(values[max(0, int((count - step) * 0.9) - 1)])
        kind, runtime = chance.choice(["compute", "compute", "gemm"]), chance.randint(100, 900)
        values.append(add(kind, reads, {"size": chance.randint(1, 64) * 4096}, runtime_ns=runtime))
    return {"format": "peakfuzz.graph", "version": 1, "inputs": inputs, "nodes": nodes, "outputs": values[-1:]}
