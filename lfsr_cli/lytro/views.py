"""Gathers the same spot under every lens into a view with square pixels."""

import functools
import math

import cv2
import numpy as np

from lfsr_cli.errors import InputError
from lfsr_cli.imaging.resize import cubic_weight
from lfsr_cli.lytro.grid import LensGrid


def usable_views(pitch: float) -> int:
    """Gives the side of the largest odd square of views, a pixel apart, inside a lens's disc."""
    return 2 * int((pitch / 2 - 0.4) / math.sqrt(2)) + 1


class ViewSampler:
    def __init__(self, grid: LensGrid, shape: tuple[int, ...]) -> None:
        along, down = grid.basis[0], grid.basis[1] - grid.basis[0] / 2
        self._axes = np.array([down / np.linalg.norm(down), along / np.linalg.norm(along)])
        # The largest upright block of lenses whose centres are all on the sensor, in lens and row steps.
        margin = grid.pitch / 4
        corners = np.array([(x, y) for y in (margin, shape[0] - 1 - margin) for x in (margin, shape[1] - 1 - margin)])
        x, y = ((corners - grid.origin) @ np.linalg.inv([along, down])).T
        left, right = x[::2].max(), x[1::2].min()
        rows = np.arange(math.ceil(y[:2].max()), math.floor(y[2:].min()) + 1)
        count = math.floor(right - left)
        if min(count, len(rows)) < 4:
            raise InputError("has too few microlenses to make a picture")
        # Odd rows lie half a pitch over. Taking the wrong rows for odd is what makes a zipper.
        lenses = np.ceil(left - rows % 2 / 2)[:, None] + rows[:, None] % 2 / 2 + np.arange(count)
        self._grid = grid
        self._steps = along, down
        self._rows = rows
        self._lenses = lenses
        spacing = np.linalg.norm(down) / np.linalg.norm(along)
        self._pixels = np.arange(lenses[:2, 0].max(), lenses[:2, -1].min() + 1e-6, spacing)
        self.size = len(rows), len(self._pixels)
        self.corner = float(rows[0]), float(self._pixels[0] / spacing)
        """How far below and right of the grid's origin the first pixel lies, in the pixels of a view."""

    @functools.cached_property
    def _centres(self) -> np.ndarray:
        along, down = self._steps
        return (self._grid.origin + self._lenses[..., None] * along + self._rows[:, None, None] * down).astype(
            np.float32
        )

    @functools.cached_property
    def _to_square(self) -> list[np.ndarray]:
        return [_interpolation(self._pixels - row[0], len(row)) for row in self._lenses[:2]]

    def view(self, rgb: np.ndarray, down: int, right: int) -> np.ndarray:
        """Gives float32 (H, W, 3), sampled `down` and `right` pixels off each lens's centre."""
        places = self._centres + ((down, right) @ self._axes).astype(np.float32)
        samples = cv2.remap(rgb, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        view = np.empty((*self.size, 3), np.float32)
        for parity, matrix in enumerate(self._to_square):
            rows = samples[parity::2].swapaxes(0, 1).astype(np.float32, order="C")
            view[parity::2] = (matrix @ rows.reshape(len(rows), -1)).reshape(len(matrix), -1, 3).swapaxes(0, 1)
        return view


def _interpolation(positions: np.ndarray, count: int) -> np.ndarray:
    """Uses Keys's cubic, which unlike OpenCV's follows a ramp exactly. An error would differ from row to row."""
    weights = cubic_weight(positions[:, None] - np.arange(-1, count + 1))
    weights[:, [1, -2]] += weights[:, [0, -1]]
    return weights[:, 1:-1].astype(np.float32)
