"""The grids that a sequence of pictures might fill, and which of them the pictures prove."""

import functools
import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lfsr_cli.geometry.proof import measure_parallax, proof_picture
from lfsr_cli.lightfield import MAX_VIEWS_PER_SIDE, Position

_BEYOND_DOUBT = 0.8  # A grid whose rows are one view too long or too short agrees less than this.


@dataclass(frozen=True)
class Arrangement[Picture: Hashable]:
    """`Picture` is whatever stands for one, such as its file or the number of its frame."""

    grid: Position
    places: Mapping[Position, Picture]
    fault: str | None = None
    """Why it cannot be read although it is a light field, such as the views that are missing."""

    @classmethod
    def in_rows(cls, pictures: Sequence[Picture | None], grid: Position) -> Self:
        """Fills `grid` row by row. None leaves a gap."""
        return cls(grid, {divmod(index, grid[1]): each for index, each in enumerate(pictures) if each is not None})

    @property
    def gaps(self) -> list[Position]:
        return [(u, v) for u, v in np.ndindex(self.grid) if (u, v) not in self.places]

    def transposed(self) -> Self:
        return replace(self, grid=self.grid[::-1], places={(v, u): each for (u, v), each in self.places.items()})


def grids_for(count: int) -> Iterator[Position]:
    """Yields the grids that so many views fill, the squarest first. The last is one row, which may prove a column."""
    for rows in range(math.isqrt(count), 0, -1):
        if count % rows == 0 and count // rows <= MAX_VIEWS_PER_SIDE:
            yield rows, count // rows
            if 1 < rows < count // rows:
                yield count // rows, rows


def best_proven[Picture: Hashable](
    candidates: Iterable[Arrangement[Picture]], read: Callable[[Picture], np.ndarray | None]
) -> Arrangement[Picture] | None:
    """`read` gives a picture's samples (H, W[, C]), or None if it cannot be read."""

    @functools.cache
    def prepared(picture: Picture | None) -> np.ndarray | None:
        samples = None if picture is None else read(picture)
        return None if samples is None else proof_picture(samples)

    best, most = None, 0.0
    for candidate in candidates:
        parallax = measure_parallax(lambda position: prepared(candidate.places.get(position)), candidate.grid)  # noqa: B023
        if parallax and parallax.proves_views and parallax.agreement > most:
            best = candidate.transposed() if candidate.grid[0] == 1 and parallax.crosswise else candidate
            most = parallax.agreement
        if most > _BEYOND_DOUBT:
            break
    return best
