"""Work on views or planes, spread over the cores. NumPy and OpenCV let other threads run meanwhile."""

import contextlib
import functools
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import cv2
from threadpoolctl import ThreadpoolController

_libraries = functools.cache(ThreadpoolController)
_limiting = threading.Lock()


def cores() -> int:
    """Counts those that this process may use. Unlike `os.cpu_count`, OpenCV heeds a container's limits."""
    return max(1, cv2.getNumThreads())


def use_cores(count: int) -> None:
    """Gives this process that many, whatever its environment said. Torch has a setting of its own."""
    cv2.setNumThreads(count)
    with _limiting:
        _libraries().limit(limits=count, user_api="blas")


def parallel_map[Result](function: Callable[..., Result], *arguments: Iterable[Any]) -> list[Result]:
    with _blas_on_one_thread(), ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(function, *arguments))


def after_fork(reset: Callable[[], object]) -> None:
    """Has `reset` called in the child of every fork, which inherits locks and pools but none of their threads."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=reset)


@contextlib.contextmanager
def _blas_on_one_thread() -> Iterator[None]:
    """Its threads would fight with ours. Their count is shared, so only the first of overlapping callers sets it."""
    with contextlib.ExitStack() as stack:
        if _limiting.acquire(blocking=False):
            stack.callback(_limiting.release)
            stack.enter_context(_libraries().limit(limits=1, user_api="blas"))
        yield
