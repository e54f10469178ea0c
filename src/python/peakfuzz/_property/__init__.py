"""Internal: what lies behind `peakfuzz.check` and `peakfuzz.serve`."""
