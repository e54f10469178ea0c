"""Internal: applies the fixes of the catalogue, and a user's diff, to the PyTorch of this process."""
