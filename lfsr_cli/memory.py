"""Arrays that may be larger than the memory."""

import math
import shutil
import tempfile

import numpy as np

from lfsr_cli.errors import InputError

_ALWAYS_FITS = 2**28


def fits_in_memory(size: int) -> bool:
    """Tells whether so many bytes are free, and as many again to work in."""
    if size < _ALWAYS_FITS:
        return True
    import psutil

    return 2 * size < psutil.virtual_memory().available


def large_zeros(shape: tuple[int, ...], dtype: np.dtype | type) -> np.ndarray:
    """Makes the array in memory if it fits, and otherwise in a temporary file that goes when the array does."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if fits_in_memory(size):
        return np.zeros(shape, dtype)
    if size > shutil.disk_usage(tempfile.gettempdir()).free:
        raise InputError(
            f"needs {size / 1e9:,.1f} GB, more than the memory or the disk has; set TMPDIR to a larger disk"
        )
    with tempfile.TemporaryFile() as file:
        return np.asarray(np.memmap(file, dtype, "w+", shape=shape))
