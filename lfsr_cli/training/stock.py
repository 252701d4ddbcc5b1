"""Scenes that cost too much to make for one sample, and so serve several."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lfsr_cli.training.samples import Random

_SIZE, _SMALLEST_SHARE = 128, 16


@dataclass(frozen=True)
class Stock:
    """It is slowly renewed. What a step finds in it follows from the seed alone, so that a resume is exact."""

    seed: tuple[int, ...]
    workers: int = 1
    """They take the steps in turn, and each keeps its own share of the stock."""
    _kinds: dict[tuple[int, ...], dict[tuple[int, int], Any]] = field(default_factory=dict, init=False, compare=False)

    def draw[Scene](
        self, kind: tuple[int, ...], make: Callable[[Random], Scene], new_a_step: float, step: int, random: Random
    ) -> Scene:
        """Scenes of one `kind` are interchangeable. The caller must not change the one it gets."""
        turn, worker = divmod(step, self.workers)
        oldest, scenes = int(turn * new_a_step), self._kinds.setdefault(kind, {})
        for key in [key for key in scenes if key[0] < oldest]:
            del scenes[key]
        key = oldest + int(random.integers(max(_SMALLEST_SHARE, _SIZE // self.workers))), worker
        if key not in scenes:
            scenes[key] = make(np.random.default_rng([*self.seed, *kind, *key]))
        return scenes[key]
