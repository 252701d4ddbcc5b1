"""Captures that cost too much to make for one sample, and so serve many."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from lfsr_cli.training.samples import Random

Capture = list[np.ndarray]
_SIZE, _SMALLEST_SHARE = 128, 16
_STEPS_A_CAPTURE = 4


@dataclass(frozen=True)
class Stock:
    """It is slowly renewed. What a step finds in it does not depend on earlier steps, so that a resume is exact."""

    seed: tuple[int, ...]
    workers: int = 1
    """They take the steps in turn, and each makes its own share of the stock."""
    _held: dict[tuple[int, int, int], Capture] = field(default_factory=dict, init=False, compare=False)

    def draw(self, make: Callable[[int, Random], Capture], side: int, step: int, random: Random) -> Capture:
        turn, worker = divmod(step, self.workers)
        oldest = turn // _STEPS_A_CAPTURE
        for key in [key for key in self._held if key[0] < oldest]:
            del self._held[key]
        key = oldest + int(random.integers(max(_SMALLEST_SHARE, _SIZE // self.workers))), worker, side
        if key not in self._held:
            self._held[key] = make(side, np.random.default_rng([*self.seed, *key[:2]]))
        return self._held[key]
