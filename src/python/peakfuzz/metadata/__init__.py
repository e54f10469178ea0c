"""Internal: the worker's side of the `metadata` suite."""
