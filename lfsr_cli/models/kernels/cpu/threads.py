"""Runs a kernel on as many threads as torch uses."""

import ctypes
import functools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import pairwise
from typing import Any

import torch

from lfsr_cli.parallel import after_fork

_SHARES_PER_THREAD = 16  # With several each, a slow core does not hold up the rest.
_OpenMPWork = ctypes.CFUNCTYPE(None, ctypes.c_void_p)


def in_parallel(kernel: Callable[..., None], count: int, *arguments: Any) -> None:
    """Calls `kernel(start, stop, *arguments)` on ranges that together make up `range(count)`."""
    threads = torch.get_num_threads()
    shares = min(count, _SHARES_PER_THREAD * threads if threads > 1 else 1)
    ranges = iter(list(pairwise(count * i // shares for i in range(shares + 1))))
    errors: list[BaseException] = []

    def work(_: object = None) -> None:
        try:
            for start, stop in ranges:
                kernel(start, stop, *arguments)
        except BaseException as error:  # noqa: BLE001 - It cannot pass through OpenMP, so it is raised below.
            errors.append(error)
            list(ranges)

    if shares > 1 and (on_torchs_threads := _openmp_parallel()):
        on_torchs_threads(_OpenMPWork(work), None, threads, 0)
    else:
        helpers = [_pool(threads - 1).submit(work) for _ in range(min(threads, shares) - 1)]
        work()
        wait(helpers)
    if errors:
        raise errors[0]


@functools.cache
def _openmp_parallel() -> Callable[..., object] | None:
    """Torch's threads spin for milliseconds after each operation, and would take the cores from threads of our own."""
    return getattr(ctypes.CDLL(torch._C.__file__), "GOMP_parallel", None)


@functools.cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, "lfsr-kernel")


after_fork(_pool.cache_clear)
