"""Every device and kernel is compared with plain torch on the CPU before its results are trusted."""

import functools
import logging
from collections.abc import Callable, Iterable

from torch import Tensor

log = logging.getLogger(__name__)

_say_once = functools.cache(log.warning)  # Each network of a run would fail alike.


def first_that_works[Candidate](candidates: Iterable[Candidate], trial: Callable[[Candidate], object]) -> Candidate:
    """Takes them best first, and tells the user if it passes over any. The last is the reference, and is not tried."""
    *doubtful, chosen = dict.fromkeys(candidates)
    failure = None
    for candidate in doubtful:
        try:
            trial(candidate)
        except Exception as error:  # noqa: BLE001 - A driver or a compiler may raise anything.
            failure = failure or f"lfsr cannot use {candidate}: {first_line(error)}"
        else:
            chosen = candidate
            break
    if failure:
        _say_once(f"{failure.rstrip('.')}. It goes on, more slowly, with {chosen}.")
    return chosen


def expect_agreement(found: Tensor, expected: Tensor, tolerance: float) -> None:
    """Raises unless the typical error is within this share of the typical expected value. NaN agrees with nothing."""
    error, size = (part.float().square().mean().sqrt().item() for part in (found.cpu() - expected.cpu(), expected))
    if not error <= tolerance * size + 1e-6:
        raise ArithmeticError("its results differ from plain torch's")


def first_line(error: Exception) -> str:
    return (str(error).strip().splitlines() or [repr(error)])[0]
