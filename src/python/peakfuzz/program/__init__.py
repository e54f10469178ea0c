"""Internal: the `program` suite on real PyTorch."""
