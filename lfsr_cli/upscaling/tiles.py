"""Runs an enlargement on overlapping tiles and blends the results."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np

from lfsr_cli.imaging.colour import from_unit
from lfsr_cli.imaging.samples import usable_view
from lfsr_cli.memory import large_zeros
from lfsr_cli.progress import Progress, part_of

_PIECE_SIDE = 4096  # This is in output pixels.
_PIECE_MARGIN = 16  # This is in input pixels.


@dataclass(frozen=True)
class Span:
    pixels: slice
    weights: np.ndarray
    """There is one for each output pixel. Over all the spans of an axis they sum to one."""


def spans(length: int, longest: int, overlap: int, scale: int) -> list[Span]:
    """Gives as few equal spans as cover `length`. All lie inside it, since mirroring would reverse the parallax."""
    overlap = min(overlap, longest // 2)
    count = max(1, math.ceil((length - overlap) / (longest - overlap)))
    size = math.ceil((length + (count - 1) * overlap) / count)
    starts = np.linspace(0, length - size, count).round().astype(int).tolist()
    from_edge = np.minimum(np.arange(size * scale), np.arange(size * scale)[::-1]) + 0.5
    # The ramp is squared, since the pixels next to a tile's edge are its worst.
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
) -> np.ndarray:
    """Builds the planes (N, H s, W s) of which `enlarge(rows, columns)` gives a piece each."""
    tiles = list(product(*(spans(length, tile, overlap, scale) for length in size)))
    planes: np.ndarray = np.empty((0, 0, 0))
    for done, (rows, columns) in enumerate(tiles, 1):
        pieces = enlarge(rows.pixels, columns.pixels)
        if done == 1:
            planes = large_zeros((len(pieces), size[0] * scale, size[1] * scale), np.float32)
        place = tuple(slice(span.pixels.start * scale, span.pixels.stop * scale) for span in (rows, columns))
        weights = np.outer(rows.weights, columns.weights)
        for plane, piece in zip(planes, pieces, strict=True):
            plane[place] += weights * piece
        progress(done / len(tiles))
    return planes


def enlarge_in_pieces(
    enlarge: Callable[[np.ndarray, Progress], np.ndarray],
    view: np.ndarray,
    white: float,
    scale: int,
    progress: Progress,
) -> np.ndarray:
    """Enlarges a stored view (H, W, C) and gives it its own type again. Only a piece at a time is held as floats."""
    out = large_zeros((scale * len(view), scale * view.shape[1], view.shape[2]), view.dtype)
    edges = (np.linspace(0, side, math.ceil(scale * side / _PIECE_SIDE) + 1, dtype=int) for side in view.shape[:2])
    pieces = list(product(*map(pairwise, edges)))
    for index, ((top, bottom), (left, right)) in enumerate(pieces):
        above, before = min(top, _PIECE_MARGIN), min(left, _PIECE_MARGIN)
        piece = view[top - above : bottom + _PIECE_MARGIN, left - before : right + _PIECE_MARGIN]
        large = from_unit(enlarge(usable_view(piece, white), part_of(progress, index, len(pieces))), white, view.dtype)
        place = out[scale * top : scale * bottom, scale * left : scale * right]
        place[:] = large[scale * above :, scale * before :][: len(place), : place.shape[1]]
    return out
