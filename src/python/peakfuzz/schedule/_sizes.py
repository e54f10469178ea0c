"""Internal: the sizes that a graph means, and those of them that Inductor's IR cannot express."""

from typing import Any

Sizes = dict[str, tuple[int, int]]


def stated_sizes(graph: Any) -> Sizes:
    """The bytes that each buffer allocates and frees."""
    specs = [out for node in graph["nodes"] for out in node.get("outputs", [])]
    total = {out["name"]: 0 if "mutates" in out or out.get("tuple") else out.get("size", 0) for out in specs}
    for out in reversed(specs):
        if "member_of" in out:
            total[out["member_of"]] += total[out["name"]]
    return {
        out["name"]: (
            out.get("size_alloc", 0 if "member_of" in out else total[out["name"]]),
            out.get("size_free", 0 if out.get("tuple") else total[out["name"]]),
        )
        for out in specs
    }


def inexpressible_sizes(graph: Any) -> Sizes:
    """These are picked by the graph's shape, not by asking PyTorch, so that a fault in its size code still shows."""
    specs = {out["name"]: out for node in graph["nodes"] for out in node.get("outputs", [])}
    chosen = {name for name, out in specs.items() if "size_alloc" in out or "size_free" in out}
    for node in graph["nodes"]:
        members = [out for out in node.get("outputs", []) if "member_of" in out]
        if not members:
            continue
        # Inductor charges a tuple for every member that any of its users makes, even a member of another tuple.
        used = {name for name in (*node.get("reads", ()), *node.get("after", ())) if specs.get(name, {}).get("tuple")}
        for member in members:
            for name in used ^ {member["member_of"]}:
                if name == member["member_of"]:
                    chosen.add(member["name"])
                while name is not None:
                    chosen.add(name)
                    name = specs[name].get("member_of")
    return {name: size for name, size in stated_sizes(graph).items() if name in chosen} if chosen else {}
