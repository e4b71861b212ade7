"""numba kernels: arrays in, arrays out.

Import a kernel's module where it is called, since numba is slow to load. A kernel imports nothing
from the rest of Skimcoat, because the cache notices changes in this package alone.
"""
