"""Internal: the `compile` suite, which compares a whole `torch.compile` with eager mode."""
