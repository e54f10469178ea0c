"""The Python half of peakfuzz. Every module is internal: the worker protocol is the only interface."""
