"""How much memory is free, and arrays that may be larger than that."""

import contextlib
import math
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from lfsr_cli.errors import InputError

_ALWAYS_FITS = 2**28
_OWN_GROUPS, _ALL_GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# For each version of Linux's control groups, these are the limit's file and the statistic of what cannot be evicted.
_ACCOUNTS = {"": ("memory.max", "anon"), "memory": ("memory.limit_in_bytes", "total_rss")}


def free_memory() -> int:
    """Counts the bytes that this process may still take, within the limit of its container or its cluster job."""
    import psutil

    return min([psutil.virtual_memory().available, *_free_in_control_groups()])


def fits_in_memory(size: int) -> bool:
    """Tells whether so many bytes are free, and as many again to work in."""
    return size < _ALWAYS_FITS or 2 * size < free_memory()


def _free_in_control_groups() -> Iterator[int]:
    """A limit may stand on the process's own group or on any above it. In a container, only the top one is there."""
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else ():
        _, controller, own = line.split(":", 2)
        if controller in _ACCOUNTS:
            limit, used = _ACCOUNTS[controller]
            group = Path(own.lstrip("/"))
            for folder in (_ALL_GROUPS / controller / each for each in (group, *group.parents)):
                with contextlib.suppress(OSError, ValueError, KeyError):  # With no limit, the file says "max".
                    statistics = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                    yield int((folder / limit).read_text()) - int(statistics[used])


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
