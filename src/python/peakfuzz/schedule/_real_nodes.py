"""Internal: the optional fields of a graph's node, from a real scheduler node. Captures and confirm.py share these."""

from typing import Any

from torch._inductor.dependencies import MemoryDep, StarDep, WeakDep
from torch._inductor.virtualized import V

from peakfuzz.schedule._ir_fields import COLLECTIVE_KERNELS


def whole_size(name: str) -> int:
    return int(V.graph.get_dep_size_hint(StarDep(V.graph.scheduler.mutation_real_name.get(name, name))))


def node_details(node: Any, spec: dict[str, Any]) -> dict[str, Any]:
    """`spec` has the node's kind and reads. Of several dependencies on one buffer, Inductor goes by the last."""
    data = {dep.name: dep for dep in node.read_writes.reads if not isinstance(dep, WeakDep)}
    indexed = [name for name in spec["reads"] if isinstance(data.get(name), MemoryDep)]
    sizes = {name: int(V.graph.get_dep_size_hint(data[name])) for name in indexed}
    kernels = " ".join(getattr(part.node, "python_kernel_name", None) or "" for part in node.get_nodes())
    details = {
        "collective": spec["kind"] == "collective" and next((op for op in COLLECTIVE_KERNELS if op in kernels), None),
        "weak_reads": [name for name in spec["reads"] if name not in data and name not in V.graph.graph_inputs],
        "read_sizes": {name: size for name, size in sizes.items() if size != whole_size(name)},
    }
    return {field: value for field, value in details.items() if value}
