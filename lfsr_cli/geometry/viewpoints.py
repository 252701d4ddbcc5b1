"""A light field with its depth, which says where each point of the central view lies in the others."""

import logging
import math

import cv2
import numpy as np

from lfsr_cli.geometry.disparity import scene_disparity
from lfsr_cli.geometry.normalised_views import NormalisedViews
from lfsr_cli.geometry.shifting import warped
from lfsr_cli.imaging.colour import colour_channels
from lfsr_cli.imaging.samples import check_samples, usable_view
from lfsr_cli.lightfield import LightField, Position, grid_positions
from lfsr_cli.parallel import cores, parallel_map

log = logging.getLogger(__name__)

_AGREEMENT = 0.03


class Viewpoints:
    """Offsets count views down and to the right of the central one. Pictures are float32 (H, W, C) with white at 1."""

    def __init__(self, light_field: LightField, depth_pixels: int) -> None:
        """Views of over `depth_pixels` are reduced for the search."""
        light_field.require_views()
        check_samples(light_field)
        self.light_field = light_field
        field = NormalisedViews.of(light_field)
        self.warnings = _warn_of_reversal(field, light_field)
        u, v = field.shown(np.array(field.position_of(light_field.center))).tolist()
        self._center = u, v
        self._origins, self._gains = field.origins, field.gains / field.gains[u, v]
        self.offsets = (grid_positions(field.grid) - self._center)[~field.dead]
        self.disparity = scene_disparity(field, self._center, depth_pixels, self.view((0, 0)))

    @property
    def reach(self) -> np.ndarray:
        """How far the viewpoint can go both ways, down and across, along the central column and row."""
        along = [self.offsets[self.offsets[:, 1 - axis] == 0, axis] for axis in (0, 1)]
        return np.array(
            [max(min(-line.min(), line.max()), np.ptp(line) / 2 * (len(line) == 2)) for line in along], float
        )

    def view(self, offset: Position | np.ndarray) -> np.ndarray:
        """Gives a stored view, made as bright as the central one."""
        position = tuple(np.add(self._center, offset))
        stored = self.light_field.data[tuple(self._origins[position])]
        return self._gains[position] * colour_channels(usable_view(stored, self.light_field.white))

    def merged(self, radius: float = math.inf) -> np.ndarray:
        """Gives the central view with less noise. The views within `radius` count wherever they agree with it."""
        center = self.view((0, 0))
        distances = np.hypot(*self.offsets.T)
        mean_of_channels = np.full((1, center.shape[2]), 1 / center.shape[2])

        def sums_over(offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            total, weights = np.zeros_like(center), np.zeros(center.shape[:2], np.float32)
            for offset in offsets:
                moved = warped(self.view(offset), self.disparity, offset, method=cv2.INTER_CUBIC)
                mismatch = cv2.blur(cv2.transform(np.square(moved - center), mean_of_channels), (3, 3))
                weight = np.exp((mismatch / np.float32(-(_AGREEMENT**2))).clip(-30))
                cv2.accumulateProduct(moved, cv2.merge([weight] * center.shape[2]), total)
                weights += weight
            return total, weights

        shares = np.array_split(self.offsets[(distances > 0) & (distances <= radius)], min(4, cores()))
        totals, weights = zip(*parallel_map(sums_over, shares), strict=True)
        return sum(totals, center) / (1 + np.sum(weights, 0))[..., None]


def _warn_of_reversal(field: NormalisedViews, light_field: LightField) -> list[str]:
    if not (field.orientation and field.orientation.reversed):
        return []
    taken, other = ("columns", "rows") if field.orientation.swapped else ("rows", "columns")
    warning = (
        "its view rows or its view columns are in reverse order, and the views cannot tell which; "
        f"this is as with --reverse {taken}, so if near and far come out swapped, give --reverse {other}"
    )
    log.warning("%s: %s", light_field.metadata.source or "the light field", warning)
    return [warning]
