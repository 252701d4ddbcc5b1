"""Runs a kernel on as many threads as torch uses."""

import functools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import torch

from lfsr_cli.parallel import after_fork

_SHARES_PER_THREAD = 4  # With several each, a slow core does not hold up the rest.


def in_parallel(kernel: Callable[..., None], count: int, *arguments: Any) -> None:
    """Calls `kernel(start, stop, *arguments)` on ranges that together make up `range(count)`."""
    threads = torch.get_num_threads()
    shares = min(count, _SHARES_PER_THREAD * threads)
    ranges = iter(list(pairwise(count * i // shares for i in range(shares + 1))))

    def work() -> None:
        for start, stop in ranges:
            kernel(start, stop, *arguments)

    helpers = [_pool(threads - 1).submit(work) for _ in range(min(threads, shares) - 1)]
    work()
    for helper in helpers:
        helper.result()


@functools.cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, "lfsr-kernel")


after_fork(_pool.cache_clear)
