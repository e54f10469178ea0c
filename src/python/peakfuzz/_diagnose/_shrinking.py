"""Internal: reduces an excerpt to the few operations that its fault needs."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

from peakfuzz._diagnose._excerpt import Excerpt

_FEW = 12


def shrunk_in_one_stage(
    excerpt: Excerpt, fails: Callable[[Excerpt], bool], stage_of: Callable[[Excerpt], str | None]
) -> Excerpt:
    """The last cuts may make another fault with the same symptom. Blame is slow, so it is only asked to see to that."""
    failing = [excerpt]

    def is_kept(candidate: Excerpt) -> bool:
        failing.extend([candidate] * fails(candidate))
        return failing[-1] is candidate

    small = _shrunk(excerpt, is_kept)
    first = next((earlier for earlier in failing if len(earlier.nodes) < _FEW), small)
    if first.nodes == small.nodes or (stage := stage_of(first)) in (None, stage_of(small)):
        return small
    return _shrunk(first, lambda candidate: fails(candidate) and stage_of(candidate) == stage)


def _shrunk(excerpt: Excerpt, fails: Callable[[Excerpt], bool]) -> Excerpt:
    def take(**changes: Any) -> bool:
        nonlocal excerpt
        candidate = dataclasses.replace(excerpt, **changes)
        is_taken = candidate != excerpt and bool(candidate.nodes) and fails(candidate)
        excerpt = candidate if is_taken else excerpt
        return is_taken

    def take_nodes(nodes: Sequence[Any]) -> bool:
        if take(nodes=tuple(nodes)):
            return True
        # What a dropped node read becomes a result, and so stays alive, which can change the order.
        added = set(dataclasses.replace(excerpt, nodes=tuple(nodes)).results).difference(excerpt.results)
        return len(nodes) < _FEW and bool(added) and take(nodes=tuple(nodes), unreturned=excerpt.unreturned | added)

    # These make each later compile cheaper.
    for plainer in ({"grad": False}, {"autocast": ""}, {"inference": False}):
        take(modes=dataclasses.replace(excerpt.modes, **plainer))
    _drop_runs(excerpt.nodes, take_nodes)
    results, unreturned = excerpt.results, excerpt.unreturned
    _drop_runs(results, lambda kept: take(unreturned=unreturned | set(results).difference(kept)))
    if excerpt.unreturned != unreturned:
        _drop_runs(excerpt.nodes, take_nodes)
    for node in excerpt.nodes if len(excerpt.nodes) < _FEW else ():
        if len(node.all_input_nodes) == 1 and node not in excerpt.results:
            take(nodes=tuple(kept for kept in excerpt.nodes if kept is not node), bypassed=excerpt.bypassed | {node})
    if excerpt.bypassed:
        _drop_runs(excerpt.nodes, take_nodes)
    take(has_stand_ins=bool(excerpt.custom_operations))
    take(has_made_up_data=True)
    return excerpt


def _drop_runs(items: Sequence[Any], accept: Callable[[Sequence[Any]], bool]) -> None:
    """Offers the items without a run of them: halves first, and at last each one, until none can go."""
    size, gained = (len(items) + 1) // 2, False
    while size:
        end = len(items)
        while end > 0:
            start = max(end - size, 0)
            if accept(fewer := [*items[:start], *items[end:]]):
                items, gained = fewer, True
            end = start
        size = min(size // 2, (len(items) + 1) // 2) if size > 1 else int(gained)
        gained = False
