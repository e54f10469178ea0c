"""Internal: turns a case of the `schedule` suite into an ordinary PyTorch program, and watches its compile."""
