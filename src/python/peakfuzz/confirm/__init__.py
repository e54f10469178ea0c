"""Internal: `peakfuzz confirm`, which looks for a finding's fault in a real compile.

A suite plugs in with a module `peakfuzz.SUITE._confirm` that has `confirm(job: Job) -> Confirmation`. It writes
programs with `confirm_script`, and tries them with `job.run`.
"""
