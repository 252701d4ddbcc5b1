"""How long work tells its caller how far it is."""

from collections.abc import Callable

Progress = Callable[[float], None]
"""It is told the share of the work that is done, from 0 to 1."""


def unreported(share: float) -> None:
    """Stands for progress that nobody watches."""


def part_of(progress: Progress, index: int, count: int) -> Progress:
    """Gives the progress of one of `count` equal steps."""
    return lambda share: progress((index + share) / count)
