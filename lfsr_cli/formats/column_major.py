"""Between our order of axes and MATLAB's, in which the views of one sample lie side by side.

Reversing all the axes at once misses the cache at every sample, so it is done as two matrix transposes: one takes the
views apart, and one turns each view.
"""

import math
from typing import Any

import cv2
import numpy as np

from lfsr_cli.formats.arrays import shape_of_part
from lfsr_cli.lightfield import ViewStream
from lfsr_cli.memory import large_zeros

_BAND = 1000  # So many samples of every view are transposed together.
_MOVABLE = {1: np.uint8, 2: np.uint16, 4: np.float32, 8: np.float64}  # OpenCV has one type of each size.


def row_major(stored: Any, shape: tuple[int, ...], wanted: tuple[slice, ...]) -> np.ndarray:
    """Reads the `wanted` views of an array or a dataset whose axes are reversed, with the channels of `shape`."""
    if not wanted:
        return np.ascontiguousarray(stored[()].T)
    out = large_zeros(shape_of_part(shape, wanted), stored.dtype)
    rows, columns = wanted
    height, width = shape[2:4]
    chunks = getattr(stored, "chunks", None)
    channels = tuple(map(slice, shape[4:]))
    turned = out.reshape(*out.shape[:2], -1, width, height)  # A view's own memory holds it until it is turned.
    if chunks and chunks[-2:] == (1, 1):  # lfsr writes it so.
        for u, v in np.ndindex(out.shape[:2]):
            row, column = slice(rows.start + u, rows.start + u + 1), slice(columns.start + v, columns.start + v + 1)
            turned[u, v] = stored[*channels, ..., column, row][..., 0, 0]
    else:
        step = chunks[-4] if chunks else math.ceil(_BAND / height)  # No compressed chunk is unpacked twice.
        for first in range(0, width, step):
            band = stored[*channels, first : first + step][..., columns, rows]
            by_view = _transposed(band.reshape(-1, band.shape[-2] * band.shape[-1]))
            place = turned[..., first : first + step, :].swapaxes(0, 1)
            place[:] = by_view.reshape(place.shape)
    for position in np.ndindex(out.shape[:2]):
        out[position] = _transposed(turned[position].swapaxes(0, 1).reshape(-1, height)).reshape(out.shape[2:])
    return out


def turned_view(view: np.ndarray) -> np.ndarray:
    """Gives (H, W, C) as (C, W, H)."""
    return _transposed(view.reshape(len(view), -1)).reshape(*view.shape[1:], -1).swapaxes(0, 1)


def column_major(stream: ViewStream, dtype: np.dtype) -> np.ndarray:
    turned = large_zeros((stream.shape[1], stream.shape[0], *stream.shape[:1:-1]), dtype)
    for (u, v), view in stream.views:
        turned[v, u] = turned_view(view)
    by_view = turned.reshape(math.prod(stream.shape[:2]), -1)
    out = large_zeros(stream.shape[::-1], dtype)
    by_sample = out.reshape(by_view.shape[::-1])
    for first in range(0, len(by_sample), _BAND):
        by_sample[first : first + _BAND] = _transposed(by_view[:, first : first + _BAND])
    return out.T


def _transposed(matrix: np.ndarray) -> np.ndarray:
    """OpenCV's is ten times as fast as NumPy's."""
    return cv2.transpose(np.ascontiguousarray(matrix).view(_MOVABLE[matrix.itemsize])).view(matrix.dtype)
