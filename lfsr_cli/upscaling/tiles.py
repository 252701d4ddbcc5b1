"""Runs an enlargement on overlapping tiles and blends the results."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from lfsr_cli.progress import Progress


@dataclass(frozen=True)
class Span:
    pixels: slice
    weights: np.ndarray
    """For each output pixel. Over all the spans of an axis they sum to one."""


def spans(length: int, longest: int, overlap: int, scale: int) -> list[Span]:
    """As few equal spans as cover `length`, all inside it: mirroring past an edge would reverse the parallax."""
    overlap = min(overlap, longest // 2)
    count = max(1, math.ceil((length - overlap) / (longest - overlap)))
    size = math.ceil((length + (count - 1) * overlap) / count)
    starts = np.linspace(0, length - size, count).round().astype(int).tolist()
    from_edge = np.minimum(np.arange(size * scale), np.arange(size * scale)[::-1]) + 0.5
    # Squared, since the pixels next to a tile's edge are its worst.
    ramp = np.minimum(1, from_edge / max(1, overlap * scale)) ** 2
    total = np.zeros(length * scale)
    for start in starts:
        total[start * scale : (start + size) * scale] += ramp
    return [
        Span(slice(start, start + size), (ramp / total[start * scale : (start + size) * scale]).astype(np.float32))
        for start in starts
    ]


def blend_tiles(
    enlarge: Callable[[slice, slice], Sequence[np.ndarray] | np.ndarray],
    size: tuple[int, ...],
    scale: int,
    tile: int,
    overlap: int,
    progress: Progress,
) -> list[np.ndarray]:
    """The planes (H s, W s) of which `enlarge(rows, columns)` gives a piece each."""
    tiles = list(product(*(spans(length, tile, overlap, scale) for length in size)))
    planes: list[np.ndarray] = []
    for done, (rows, columns) in enumerate(tiles, 1):
        pieces = enlarge(rows.pixels, columns.pixels)
        planes = planes or [np.zeros((size[0] * scale, size[1] * scale), np.float32) for _ in pieces]
        place = tuple(slice(span.pixels.start * scale, span.pixels.stop * scale) for span in (rows, columns))
        weights = np.outer(rows.weights, columns.weights)
        for plane, piece in zip(planes, pieces, strict=True):
            plane[place] += weights * piece
        progress(done / len(tiles))
    return planes
