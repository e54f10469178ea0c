"""Internal: the passes of a compile that reorder or merge operations, and where each is defined."""

import contextlib
import functools
import importlib
from typing import Any

# These FX passes are off by default, and change more than a later stage expects at times.
OPTIONAL = {
    "group_batch_fusion_passes": "group_batch_fusion:group_batch_fusion_passes",
    "fuse_ddp_communication": "ddp_fusion:fuse_ddp_communication",
    "manual_overlap_bucketing": "overlap_manual_scheduling:manual_overlap_bucketing",
    "decomp_comms": "decomp_comms:decomp_comms",
    "dedup_reduce_scatters": "fsdp:dedup_fsdp_reduce_scatter",
    "bucket_reduce_scatters": "bucketing:bucket_reduce_scatter",
    "bucket_all_reduce": "bucketing:bucket_all_reduce",
    "bucket_all_gathers": "bucketing:bucket_all_gather",
    "overlap_scheduling": "overlap_scheduling:schedule_overlap_bucketing",
}
PARTITIONER = ("fx_graph_cse", "reordering_to_mimic_autograd_engine")
# In comms.py. All but the last are named in a list, which OVERLAP_LIST runs.
SCHEDULER = (
    "reorder_compute_for_overlap",
    "sink_waits",
    "raise_comms",
    "reorder_communication_preserving_peak_memory",
    "sink_waits_iterative",
    "simple_overlap",
)
OVERLAP_LIST = "reorder_compute_and_comm_for_overlap"

_PLACES = {
    **{name: f"_functorch.partitioners:{name}" for name in PARTITIONER},
    "reorder_for_locality": "_inductor.fx_passes.post_grad:reorder_for_locality",
    "stable_sort": "_inductor.pattern_matcher:stable_topological_sort",
    **{name: f"_inductor.fx_passes.{place}" for name, place in OPTIONAL.items()},
    "reorder_for_peak_memory": "_inductor.memory:reorder_for_peak_memory",
    **{name: f"_inductor.comms:{name}" for name in SCHEDULER},
}
# By the setting that turns each on.
NEED_A_GPU = {
    "combo_kernels": "only Triton has code for them; the schedule suite tests how they are chosen",
    "_micro_pipeline_tp": "it needs a GPU's symmetric memory",
    "aten_distributed_optimizations.enable_low_contention_collectives": "it needs a GPU's symmetric memory",
    "triton.reorder_for_reducing_graph_partitions": "it needs CUDA graphs; the program suite tests it",
}


@functools.cache
def reordering_passes() -> dict[str, Any]:
    """The function of each that this release has."""
    functions = {}
    for name, place in _PLACES.items():
        module, _, function = place.partition(":")
        with contextlib.suppress(ImportError, AttributeError):
            functions[name] = getattr(importlib.import_module(f"torch.{module}"), function)
    return functions
