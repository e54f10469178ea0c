"""Internal: the entries of Inductor's config that take a user's pass. This module does not import PyTorch."""

FX_HOOKS = (
    "post_grad_custom_post_pass",
    "post_grad_custom_pre_pass",
    "joint_custom_pre_pass",
    "joint_custom_post_pass",
    "pre_grad_custom_pass",
)
OVERLAP_HOOK = "reorder_for_compute_comm_overlap_passes"
SCHEDULER_HOOKS = ("_pre_fusion_custom_pass", "_post_fusion_custom_pass", OVERLAP_HOOK)
