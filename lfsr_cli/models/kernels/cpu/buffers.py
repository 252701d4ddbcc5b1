"""Large float32 arrays for the kernels. Fresh memory is slow to touch, so they are reused."""

import math
import threading
import weakref
from collections import deque

import numpy as np

_released: deque[np.ndarray] = deque(maxlen=1)
_kept = threading.local()


def recycled(shape: tuple[int, ...]) -> np.ndarray:
    """Gives an array that is not cleared. When nothing refers to it any more, its memory serves the next call."""
    size = math.prod(shape)
    try:
        memory = _released.pop()
    except IndexError:
        memory = _aligned(size)
    if len(memory) < size:
        memory = _aligned(size)
    array = np.frombuffer(memory.data, np.float32, size)  # This is the base of all its views, as a slice is not.
    weakref.finalize(array, _released.append, memory)
    return array.reshape(shape)


def this_threads(shape: tuple[int, ...]) -> np.ndarray:
    """Gives an array that is not cleared, and is good until this thread's next call."""
    size = math.prod(shape)
    if len(getattr(_kept, "memory", ())) < size:
        _kept.memory = _aligned(size)
    return _kept.memory[:size].reshape(shape)


def _aligned(size: int) -> np.ndarray:
    """Starts on a cache line. It comes from NumPy, whose huge pages are far cheaper to touch than torch's."""
    memory = np.empty(size + 16, np.float32)
    return memory[-(memory.ctypes.data // 4) % 16 :][:size]
