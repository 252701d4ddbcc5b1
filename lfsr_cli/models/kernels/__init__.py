"""CPU kernels for M2MT-Net's stages, compiled by Numba. Each is tested against the plain module that it replaces."""
