"""Writes a change to one line of the installed PyTorch as a patch. This needs no PyTorch itself."""

from typing import NamedTuple

_PATCH = '''"""{title}"""

import importlib
import inspect

function = module = importlib.import_module({module!r})
for name in {path!r}:
    function = getattr(function, name)
function = inspect.unwrap(function)
lines = inspect.getsource(module).split("\\n")
rows = range(max({row}, function.__code__.co_firstlineno), len(lines))
row = next((row for row in rows if {old!r} in lines[row][{column}:]), None)
assert row is not None and {row} in (0, row), "this patch was written for another PyTorch"
lines[row] = lines[row][:{column}] + lines[row][{column}:].replace({old!r}, {new!r}, 1)
code = compile("\\n".join(lines), module.__file__, "exec", dont_inherit=True)
for name in {path!r}:
    code = [inner for inner in code.co_consts if getattr(inner, "co_name", "") == name][-1]
function.__code__ = code
'''


class Slip(NamedTuple):
    module: str  # Under torch._inductor.
    function: str  # With its class, if it has one.
    old: str
    new: str
    row: int = 0  # From 0. Without it, the function's first line that has `old`.
    column: int = 0

    def patch(self, title: str) -> str:
        fields = self._asdict() | {"module": f"torch._inductor.{self.module}"}
        return _PATCH.format(title=title, path=self.function.split("."), **fields)


# The planted faults of the compile suite, for 2.14.1.
PLANTED = {
    "reinplace-misses-the-next-use": Slip(
        "fx_passes.reinplace", "reinplace_inplaceable_ops_core", "user_loc <= node_loc", "user_loc <= node_loc + 1"
    ),
    "noop-joins-two-results": Slip("fx_passes.post_grad", "remove_noop_ops", " or src_storage in output_storages", ""),
    "no-edge-from-read-to-write": Slip(
        "scheduler", "Scheduler.compute_dependencies", "in user.node.get_outputs():", "in user.node.get_outputs()[1:]:"
    ),
    "in-place-despite-other-readers": Slip(
        "scheduler", "BaseSchedulerNode.decide_inplace_update", "len(remaining_uses) == 1", "len(remaining_uses) >= 1"
    ),
    "lazy-reads-stay-lazy": Slip("graph", "GraphLowering.mark_buffer_mutated", "user.realize()", "pass"),
    "bucket-key-lacks-the-dtype": Slip(
        "fx_passes.bucketing", "_ag_group_key", "(group_name), dtype)", "(group_name),)"
    ),
    "bucket-takes-a-descendant": Slip(
        "fx_passes.bucketing", "greedy_bucket_collective_by_mb", "stack.append(child)", "pass"
    ),
    "bucket-lays-out-whole-tensors": Slip(
        "fx_passes.bucketing", "reduce_scatter_merge_fn_to_trace", "reshape(group_size, -1)", "reshape(1, -1)"
    ),
    "bucket-ignores-its-rank": Slip(
        "fx_passes.bucketing", "all_gather_merge_fn_to_trace_custom_ops", "ag_input_numel * rank", "0"
    ),
    # The first reader is nearly always the buffer itself, so this one seldom changes anything.
    "first-lazy-read-stays-lazy": Slip(
        "graph", "GraphLowering.mark_buffer_mutated", "in self.name_to_users[name]:", "in self.name_to_users[name][1:]:"
    ),
}
