"""Internal: the `schedule` suite, which drives Inductor's memory estimators and reorder passes."""
