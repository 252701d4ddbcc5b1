"""CPU kernels, compiled by Numba. Each is tested against the plain stage that it replaces."""
