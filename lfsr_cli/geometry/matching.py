"""How well the views agree at each disparity. Costs are in units of their noise, so one set of prices serves all."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from lfsr_cli.imaging.guided_filter import GuidedFilter
from lfsr_cli.parallel import parallel_map

COST_UNIT = 2048
"""A cost of one standard deviation of the noise is stored as this whole number."""
_STEP = 0.25  # The outermost view moves this many pixels between labels.
_MOST_LABELS = 128
_DIRECTIONS = 8
_LEVELS = 16  # The noise spans so many levels of what is compared.
_MISMATCH = 0.8
_OCCLUSION_FACTOR, _OCCLUSION_PRICE = 1.8, 0.03  # Half of the views must match this much better than all of them.
_NEARER_PRICE = 0.0004  # An edge belongs to the nearer side, so a flat area in doubt is more likely the farther one.
_HEAVY_NOISE = 0.018
_TAPS = np.arange(-2, 4)


@dataclass(frozen=True)
class Labels:
    """The disparities to try. Those that are a whole pixel apart share their interpolation of the views."""

    first: int
    wholes: int
    parts: int
    stride: int

    @classmethod
    def covering(cls, low: float, high: float, reach: int) -> "Labels":
        span = math.ceil(high) - math.floor(low)
        stride = math.ceil(span / _MOST_LABELS)
        parts = max(1, min(round(reach / _STEP), _MOST_LABELS // span))
        return cls(math.floor(low), math.ceil(span / stride), parts, stride)

    @property
    def values(self) -> np.ndarray:
        return self.first + self.stride / self.parts * np.arange(self.wholes * self.parts)


def heaviness(noise: float) -> float:
    """It goes from 0 in clean views to 1 in those of a high ISO."""
    return min(1.0, noise / _HEAVY_NOISE)


def matching_costs(
    center: np.ndarray, others: list[np.ndarray], offsets: np.ndarray, labels: Labels, noise: float
) -> np.ndarray:
    """Gives int16 (H, labels, W) for grey views that lie at the whole `offsets` (N, 2) from the `center`.

    A point beside an edge is hidden from the views on one side, so each cost is the best among all the views and
    the halves of them in eight directions.
    """
    height, width = center.shape
    sectors, subsets = sectors_and_subsets(offsets)
    subsets /= _LEVELS
    reference, *details = parallel_map(lambda view: _detail(view, noise), [center, *others])
    reference = _smoothed(reference, np.zeros(2), noise)
    pool = GuidedFilter(cv2.bilateralFilter(center, 7, 3 * noise, 2), lambda x: cv2.blur(x, (3, 3)), 3 * noise)
    margin = math.ceil(np.abs(labels.values).max() + 1) * int(np.abs(offsets).max())
    costs = np.empty((height, len(labels.values), width), np.int16)
    most = np.full_like(reference, round(_LEVELS * _MISMATCH))

    def match(part: int) -> None:
        numbers = np.arange(part, costs.shape[1], labels.parts)
        sums, error = np.zeros((len(numbers), _DIRECTIONS, height, width), np.uint8), np.empty_like(reference)
        for detail, offset, sector in zip(details, offsets, sectors, strict=True):
            whole, fraction = np.divmod(-part / labels.parts * offset, 1)
            moved = np.pad(_smoothed(detail, fraction, noise), margin, "edge")
            for index, total in enumerate(sums[:, sector]):
                y, x = whole.astype(int) + margin - (labels.first + labels.stride * index) * offset
                cv2.min(cv2.absdiff(moved[y : y + height, x : x + width], reference, error), most, error)
                total += error.astype(np.uint8)
        for number, by_sector in zip(numbers, sums, strict=True):
            means = (subsets @ by_sector.reshape(_DIRECTIONS, -1).astype(np.float32)).reshape(-1, height, width)
            cost = pool(np.minimum(means[0], _OCCLUSION_FACTOR * means[1:].min(0) + _OCCLUSION_PRICE))
            costs[:, number] = cv2.addWeighted(
                cost, COST_UNIT, cost, 0, COST_UNIT * _NEARER_PRICE * number, dtype=cv2.CV_16S
            )

    parallel_map(match, range(labels.parts))
    return costs


def sectors_and_subsets(offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Gives each view's direction, and weights that turn those directions' sums into means of all and of each half."""
    sectors = np.round(np.arctan2(*offsets.T) / (2 * np.pi) * _DIRECTIONS).astype(int) % _DIRECTIONS
    directions = np.arange(_DIRECTIONS)
    members = np.vstack([np.ones(_DIRECTIONS), (directions - directions[:, None]) % _DIRECTIONS < _DIRECTIONS / 2])
    counts = members @ np.bincount(sectors, minlength=_DIRECTIONS)
    return sectors, (members[counts > 0] / counts[counts > 0, None]).astype(np.float32)


def _detail(view: np.ndarray, noise: float) -> np.ndarray:
    """Smooth shading changes with the viewpoint on anything glossy, so it counts only where noise hides the texture."""
    shading, gain = cv2.bilateralFilter(view, 5, 6 * noise, 9), _LEVELS / noise
    return cv2.addWeighted(view, gain, shading, gain * (heaviness(noise) - 1), 0, dtype=cv2.CV_16S)


def _smoothed(detail: np.ndarray, fraction: np.ndarray, noise: float) -> np.ndarray:
    """Samples it a `fraction` of a pixel on. A sharper kernel smooths some shifts more, and noise favours those."""
    down, across = np.exp(-0.5 * np.square((_TAPS - fraction[:, None]) / (0.7 + 0.15 * heaviness(noise))))
    return cv2.sepFilter2D(detail, -1, across / across.sum(), down / down.sum(), anchor=(2, 2))
