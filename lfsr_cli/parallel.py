"""Work on views or planes, spread over the cores. NumPy and OpenCV let other threads run meanwhile."""

import functools
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import cv2
from threadpoolctl import ThreadpoolController

Result = TypeVar("Result")
_libraries = functools.cache(ThreadpoolController)


def cores() -> int:
    """That this process may use: unlike `os.cpu_count`, OpenCV heeds a container's limits."""
    return max(1, cv2.getNumThreads())


def parallel_map(function: Callable[..., Result], *arguments: Iterable[Any]) -> list[Result]:
    """BLAS is held to one thread meanwhile, or its own would fight with these."""
    with _libraries().limit(limits=1, user_api="blas"), ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(function, *arguments))
