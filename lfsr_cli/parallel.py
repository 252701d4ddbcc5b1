"""Work on views or planes, spread over the cores. NumPy and OpenCV let other threads run meanwhile."""

import contextlib
import functools
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import cv2
from threadpoolctl import ThreadpoolController

Result = TypeVar("Result")
_libraries = functools.cache(ThreadpoolController)


def cores() -> int:
    """Counts those that this process may use. Unlike `os.cpu_count`, OpenCV heeds a container's limits."""
    return max(1, cv2.getNumThreads())


def parallel_map(function: Callable[..., Result], *arguments: Iterable[Any]) -> list[Result]:
    with _blas.on_one_thread(), ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(function, *arguments))


def after_fork(reset: Callable[[], object]) -> None:
    """Has `reset` called in the child of every fork, which inherits locks and pools but none of their threads."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=reset)


class _Blas:
    """Its threads would fight with ours. Their count is shared, so only the last of overlapping users restores it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._limit = contextlib.ExitStack()

    @contextlib.contextmanager
    def on_one_thread(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._limit.close()


_blas = _Blas()
