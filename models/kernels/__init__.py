"""numba kernels: arrays in, arrays out. Import them lazily, since numba is slow to load."""
