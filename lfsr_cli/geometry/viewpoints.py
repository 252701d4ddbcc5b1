"""A light field with its depth: views from between the cameras, and photographs through a chosen aperture."""

import logging
import math

import cv2
import numpy as np

from lfsr_cli.errors import InputError
from lfsr_cli.geometry.disparity import scene_disparity
from lfsr_cli.geometry.normalised_views import NormalisedViews
from lfsr_cli.geometry.shifting import cut, shifted, warped
from lfsr_cli.imaging.colour import colour_channels
from lfsr_cli.imaging.samples import check_samples, usable_view
from lfsr_cli.lightfield import LightField, Position, grid_positions

log = logging.getLogger(__name__)

_DEPTH_PIXELS = 600_000
_SMALLEST_GAP = 0.8  # Copies of a point that lie fewer pixels apart merge unaided.
_GAP_TO_SIGMA = 0.45
_AGREEMENT = 0.03


class Viewpoints:
    """Offsets count views down and to the right of the central one. Pictures are float32 (H, W, C) with white at 1."""

    def __init__(self, light_field: LightField, depth_pixels: int = _DEPTH_PIXELS) -> None:
        light_field.require_views()
        check_samples(light_field)
        self.light_field = light_field
        self._field = NormalisedViews.of(light_field)
        self.warnings = self._warn_of_reversal()
        u, v = self._field.shown(np.array(self._field.position_of(light_field.center))).tolist()
        self._center = u, v
        self.disparity = scene_disparity(self._field, self._center, depth_pixels)
        self.offsets = (grid_positions(self._field.grid) - self._center)[~self._field.dead]
        # The nearest surface that can move over each pixel.
        reach = 2 * math.ceil(float(np.ptp(self.disparity)) * np.abs(self.offsets).max()) + 1
        self._nearest = cv2.dilate(self.disparity, np.ones((reach, reach), np.uint8))

    def _warn_of_reversal(self) -> list[str]:
        if not (self._field.orientation and self._field.orientation.reversed):
            return []
        taken, other = ("columns", "rows") if self._field.orientation.swapped else ("rows", "columns")
        warning = (
            "its view rows or its view columns are in reverse order, and the views cannot tell which; "
            f"this is as with --reverse {taken}, so if near and far come out swapped, give --reverse {other}"
        )
        log.warning("%s: %s", self.light_field.metadata.source or "the light field", warning)
        return [warning]

    @property
    def reach(self) -> np.ndarray:
        """How far the viewpoint can go both ways, down and across, along the central column and row."""
        along = [self.offsets[self.offsets[:, 1 - axis] == 0, axis] for axis in (0, 1)]
        return np.array(
            [max(min(-line.min(), line.max()), np.ptp(line) / 2 * (len(line) == 2)) for line in along], float
        )

    def view(self, offset: Position | np.ndarray, source: LightField | None = None) -> np.ndarray:
        """Gives a stored view, made as bright as the central one. `source` is the same light field at another size."""
        source = source or self.light_field
        position = tuple(np.add(self._center, offset))
        stored = source.data[tuple(self._field.origins[position])]
        gain = self._field.gains[position] / self._field.gains[self._center]
        return gain * colour_channels(usable_view(stored, source.white))

    def disparity_at(self, x: int, y: int) -> float:
        height, width = self.disparity.shape
        if not (0 <= x < width and 0 <= y < height):
            raise InputError(f"has views of {width}x{height} pixels, so {x},{y} lies outside")
        return float(np.median(cut(self.disparity, y - 2, x - 2, 5, 5)))

    def disparity_from(self, offset: np.ndarray) -> np.ndarray:
        """Tries the nearest surface first, since it hides the others; what it uncovers gets the farther one."""
        first = warped(self.disparity, self._nearest, -offset, method=cv2.INTER_NEAREST)
        return np.minimum(first, warped(self.disparity, first, -offset, method=cv2.INTER_NEAREST))

    def between(self, offset: np.ndarray, focus: float) -> np.ndarray:
        """Gives the view from any offset, moved so that points of disparity `focus` keep their place."""
        distances = np.abs(self.offsets - offset)
        weights = (1 - distances).clip(0).prod(1) + 2e-3 * (distances.sum(1) == distances.sum(1).min())
        disparity, used = self.disparity_from(offset), weights > 1e-3
        parts = (
            np.float32(weight) * warped(self.view(near), disparity, near - offset, method=cv2.INTER_CUBIC)
            for near, weight in zip(self.offsets[used], weights[used] / weights[used].sum(), strict=True)
        )
        return shifted(np.sum(list(parts), 0), *(focus * offset))

    def refocused(self, focus: float, aperture: float = 1.0) -> np.ndarray:
        """Gives the photograph through a round aperture, of which 1 spans the grid.

        A sum of views alone shows an unfocused point as a grid of copies. Each view stands for a cell of the aperture,
        so its pixels are also blurred over the gap to the next copy. Pixels are summed by that gap and blurred once.
        """
        radius = aperture * (self.reach.max() + 0.5)
        weights = (radius + 0.5 - np.hypot(*self.offsets.T)).clip(0, 1)
        cell = min(1.0, 2 * radius)
        widest = cell * float(np.abs(self.disparity - focus).max())
        levels = 1 + math.ceil(math.log2(max(1.0, widest / _SMALLEST_GAP)))
        sums = np.zeros(
            (levels, *self.disparity.shape, colour_channels(self.light_field.data).shape[4] + 1), np.float32
        )
        for offset, weight in zip(self.offsets[weights > 0], weights[weights > 0], strict=True):
            # Squaring gives nearly linear light, so that highlights spread as they do in a lens.
            light = np.square(shifted(self.view(offset), *(focus * offset)).clip(0))
            light = cv2.merge([light, np.ones_like(self.disparity)])
            disparity = cut(self.disparity_from(offset), *np.round(-focus * offset).astype(int), *light.shape[:2])
            level = np.log2(np.maximum(np.abs(disparity - np.float32(focus)) * np.float32(cell / _SMALLEST_GAP), 1))
            for index, total in enumerate(sums):
                share = np.float32(weight) * (1 - np.abs(level - index)).clip(0)
                cv2.accumulateProduct(light, cv2.merge([share] * light.shape[2]), total)
        for index in range(1, levels):
            sums[0] += cv2.GaussianBlur(sums[index], (0, 0), _GAP_TO_SIGMA * _SMALLEST_GAP * 2**index)
        return np.sqrt(sums[0, ..., :-1] / sums[0, ..., -1:])

    def all_in_focus(self) -> np.ndarray:
        """Gives the central view with less noise. The others are moved onto it, and count where they agree with it."""
        center = self.view((0, 0))
        total, weights = center.copy(), np.ones_like(center[..., :1])
        for offset in self.offsets[self.offsets.any(1)]:
            moved = warped(self.view(offset), self.disparity, offset, method=cv2.INTER_CUBIC)
            mismatch = cv2.blur(np.square(moved - center).mean(2), (3, 3))[..., None]
            weight = np.exp(mismatch / np.float32(-(_AGREEMENT**2)))
            total += weight * moved
            weights += weight
        return total / weights
