"""CPU kernels, compiled by Numba. Each is tested against the plain module that it replaces."""
