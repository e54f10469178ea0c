"""Internal: finds what a patch changed in PyTorch, and counts how often each change is used."""
