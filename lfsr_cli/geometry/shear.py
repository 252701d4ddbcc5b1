"""Refocusing by whole pixels, which brings a large disparity into the networks' range and loses nothing.

`views` are grey (U, V, H, W), and `positions` (A, B, 2) pick a window from them, perhaps some more than once.
"""

import cv2
import numpy as np

from lfsr_cli.geometry.shifting import cut
from lfsr_cli.lightfield import center_of

MAX_SHEAR = 16
_WINDOW = 9
_RESISTANCE = 0.15  # A shear must help this share of a region, since it makes the canvas larger.
FEWEST_MATCHES = 0.02  # With a smaller share of matched pixels, the disparity counts as unknown.
_AS_GOOD = 1.15
_DISTINCT = 0.6  # A match must cost less than this share of the mean over all disparities.


def best_shear(views: np.ndarray, positions: np.ndarray, rows: slice, columns: slice) -> int:
    """Gives the whole disparity to take out of a region."""
    disparities = whole_disparities(views, positions, rows, columns)
    if len(disparities) < FEWEST_MATCHES * views[0, 0, rows, columns].size:
        return 0
    values, counts = np.unique(disparities, return_counts=True)
    candidates = np.union1d(values, [0])
    # The networks are at their best within a pixel a view, and fair within two.
    served = np.interp(np.abs(candidates[:, None] - values), (0, 1, 2, 3), (1, 0.95, 0.5, 0)) @ counts / counts.sum()
    return int(candidates[(served + _RESISTANCE * (candidates == 0)).argmax()])


def sheared(
    views: np.ndarray, positions: np.ndarray, rows: slice, columns: slice, shear: int
) -> tuple[np.ndarray, np.ndarray]:
    """Makes a canvas (A, B, h, w) that holds a region of every view, shifted by `shear` pixels a view.

    It also gives where on the canvas the region starts in each view, as (A, B, 2).
    """
    shifts = shear * positions
    starts = shifts - shifts.min((0, 1))
    height, width = np.add(starts.max((0, 1)), views[0, 0, rows, columns].shape)
    canvas = np.empty((*positions.shape[:2], height, width), views.dtype)
    corners = (rows.start, columns.start) - starts
    for place in np.ndindex(positions.shape[:2]):
        top, left = corners[place]
        canvas[place] = cut(views[tuple(positions[place])], top, left, height, width)
    if shear:
        _borrow_margins(canvas.reshape(-1, height, width), corners.reshape(-1, 2), views.shape[2:])
    return canvas, starts


def _borrow_margins(canvas: np.ndarray, corners: np.ndarray, size: tuple[int, ...]) -> None:
    """Where the canvas reaches past a view, shows the nearest view that sees it. Streaks would mislead the network."""
    ranges = [corners[:, axis, None] + np.arange(canvas.shape[1 + axis]) for axis in (0, 1)]
    in_rows, in_columns = ((pixels >= 0) & (pixels < side) for pixels, side in zip(ranges, size, strict=True))
    seen = in_rows[:, :, None] & in_columns[:, None, :]
    for view, corner, missing in zip(canvas, corners, ~seen, strict=True):
        for other in np.argsort(np.square(corners - corner).sum(1), kind="stable") if missing.any() else ():
            np.copyto(view, canvas[other], where=missing & seen[other])
            missing &= ~seen[other]


def overlap(first: np.ndarray, second: np.ndarray, down: int, right: int) -> tuple[np.ndarray, np.ndarray]:
    """Gives the common parts of two pictures, where the second shows everything `down` and `right` pixels sooner."""
    height, width = (max(0, side - abs(shift)) for side, shift in zip(first.shape, (down, right), strict=True))
    return (
        first[max(0, down) :, max(0, right) :][:height, :width],
        second[max(0, -down) :, max(0, -right) :][:height, :width],
    )


def shear_reach(size: tuple[int, ...]) -> int:
    return min(MAX_SHEAR, min(size) // 4)


def whole_disparities(
    views: np.ndarray, positions: np.ndarray, rows: slice, columns: slice, reach: int | None = None
) -> np.ndarray:
    """Lists them for the pixels with enough texture to tell, matched along the window's middle row and column."""
    row, column = center_of(positions.shape)
    middle = positions[row, column]
    others = np.unique(np.concatenate([positions[row], positions[:, column]]), axis=0)
    reference = views[tuple(middle)][rows, columns]
    reach = reach or shear_reach(views.shape[2:])
    candidates = np.array(sorted(range(-reach, reach + 1), key=abs))
    costs = np.zeros((len(candidates), *reference.shape), np.float32)
    for cost, disparity in zip(costs, candidates, strict=True):
        for other in others[(others != middle).any(1)]:
            top, left = (rows.start, columns.start) - disparity * (other - middle)
            cost += cv2.absdiff(cut(views[tuple(other)], top, left, *reference.shape), reference)
        cv2.blur(cost, (_WINDOW, _WINDOW), cost)
    # Repeating patterns and straight edges match at several disparities; the smallest is the safe guess.
    lowest = costs.min(0)
    best = (costs <= _AS_GOOD * lowest + 1e-4).argmax(0)
    return candidates[best][lowest < _DISTINCT * costs.mean(0)]
