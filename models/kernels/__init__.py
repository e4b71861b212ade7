"""numba kernels: arrays in, arrays out.

Import a kernel's module where it is called, since numba is slow to load. Kernels that call each other
share a file, because a cached caller goes stale when a callee in another file changes.
"""
