"""Large float32 arrays for the kernels. Fresh memory is slow to touch, so they are reused."""

import contextlib
import math
import weakref
from collections import deque
from collections.abc import Iterator

import numpy as np

_released: deque[np.ndarray] = deque(maxlen=1)
_returned: deque[np.ndarray] = deque()


def recycled(shape: tuple[int, ...]) -> np.ndarray:
    """Gives an array that is not cleared. When nothing refers to it any more, its memory serves the next call."""
    size = math.prod(shape)
    memory = _taken_from(_released, size)
    array = np.frombuffer(memory.data, np.float32, size)  # This is the base of all its views, as a slice is not.
    weakref.finalize(array, _released.append, memory)
    return array.reshape(shape)


@contextlib.contextmanager
def borrowed(shape: tuple[int, ...]) -> Iterator[np.ndarray]:
    """Lends a thread an array that is not cleared. Only as many are kept as were ever in use at once."""
    memory = _taken_from(_returned, math.prod(shape))
    yield memory[: math.prod(shape)].reshape(shape)
    _returned.append(memory)


def _taken_from(store: deque[np.ndarray], size: int) -> np.ndarray:
    with contextlib.suppress(IndexError):
        if len(memory := store.pop()) >= size:
            return memory
    return _aligned(size)


def _aligned(size: int) -> np.ndarray:
    """Starts on a cache line. It comes from NumPy, whose huge pages are far cheaper to touch than torch's."""
    memory = np.empty(size + 16, np.float32)
    return memory[-(memory.ctypes.data // 4) % 16 :][:size]
