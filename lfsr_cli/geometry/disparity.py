"""The disparity of one view, by a plane sweep that allows for occlusion."""

import math
from collections.abc import Iterable

import cv2
import numpy as np

from lfsr_cli.geometry.aggregation import cost_filter, path_costs
from lfsr_cli.geometry.disparity_range import disparity_range
from lfsr_cli.geometry.normalised_views import NormalisedViews
from lfsr_cli.geometry.shifting import b_spline, shifted, warped
from lfsr_cli.imaging.guided_filter import GuidedFilter
from lfsr_cli.imaging.resize import reduced_views
from lfsr_cli.lightfield import Position, grid_positions
from lfsr_cli.parallel import parallel_map

_STEP = 0.2  # The outermost view moves this many pixels between labels.
_MOST_LABELS = 128
_VIEWS_EACH_WAY = 4
# These three are in brightness. An error counts up to the mismatch, or along an edge up to the larger one.
_NOISE = 0.006
_MISMATCH = 0.012
_EDGE_MISMATCH = 0.06
_OCCLUSION_PRICE = 1.5  # Half of the views must match this much better than all of them.
_DIRECTIONS = 8
_SURVEY_PIXELS = 20_000
_BAND_PIXELS = 50_000  # The errors of so many pixels in all the views stay in cache.
_EDGE_REACH = 3
_EDGE_JUMP = 0.3
_LIKENESS = 0.3


def scene_disparity(field: NormalisedViews, reference: Position, most_pixels: int) -> np.ndarray:
    """Estimates it from the 9x9 views around `reference`, reduced to `most_pixels` each if they have more."""
    near = tuple(slice(max(0, index - _VIEWS_EACH_WAY), index + _VIEWS_EACH_WAY + 1) for index in reference)
    live = ~field.dead[near]
    height, width = field.views.shape[2:]
    reference = reference[0] - near[0].start, reference[1] - near[1].start
    views = _reduced(field.views[near], most_pixels)
    gains = _fine_gains(_reduced(views, _SURVEY_PIXELS), reference, live)
    disparity = estimate_disparity(views * gains[..., None, None], reference, live, must_match=True)
    disparity *= np.float32(width / views.shape[3])
    return cv2.resize(disparity, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)


def _reduced(views: np.ndarray, most_pixels: int) -> np.ndarray:
    return reduced_views(views, math.sqrt(most_pixels / views[0, 0].size))


def _fine_gains(views: np.ndarray, reference: Position, live: np.ndarray) -> np.ndarray:
    """Finds them from a rough match. On smooth shading, half a percent of brightness passes for parallax."""
    disparity = estimate_disparity(views, reference, live)
    center = views[reference]
    gains = np.ones(live.shape, np.float32)
    lit = center > 0.5 * np.median(center)
    for position in np.argwhere(live) if lit.any() else ():
        moved = warped(views[tuple(position)], disparity, position - reference)
        gains[tuple(position)] = np.median(center[lit] / np.maximum(moved[lit], 1e-6)).clip(0.9, 1.1)
    return gains


def estimate_disparity(
    views: np.ndarray, reference: Position, live: np.ndarray, must_match: bool = False
) -> np.ndarray:
    """Gives (H, W) in pixels a view, positive nearer, from equally bright grey views (U, V, H, W) that are `live`.

    A point beside an edge is hidden from the views on one side, so each label's cost is the best among all the views
    and the halves of them in eight directions. Semi-global matching then fills flat areas from their surroundings.
    With `must_match`, views that have too little in common are refused.
    """
    offsets = grid_positions(live.shape) - reference
    used = live & offsets.any(-1)
    if not used.any():
        return np.zeros(views.shape[2:], np.float32)
    center, *others = (cv2.bilateralFilter(view, 5, _NOISE, 1.2) for view in (views[reference], *views[used]))
    offsets = offsets[used].astype(np.float32)
    low, high = disparity_range(views, reference, must_match)
    count = math.ceil((high - low) * float(np.abs(offsets).max()) / _STEP) + 1
    labels = np.linspace(low, high, min(_MOST_LABELS, count))
    subsets = _subsets(offsets)
    smooth = shifted(center, 0, 0, b_spline)
    costs, sideways = _matching_costs(smooth, others, offsets, subsets, labels, cost_filter(center))
    down, across = parallel_map(path_costs, (costs, sideways), (smooth, smooth.T))
    for label in range(len(labels)):
        down[:, label] += cv2.transpose(across[:, label]) + 4 * costs[:, label]
    disparity = _best_label(down, labels)
    return _with_sharp_edges(disparity, center, others, offsets, subsets)


def _matching_costs(
    smooth: np.ndarray,
    others: list[np.ndarray],
    offsets: np.ndarray,
    subsets: np.ndarray,
    labels: np.ndarray,
    pool_costs: GuidedFilter,
) -> tuple[np.ndarray, np.ndarray]:
    """Gives them as (H, labels, W) and as (W, labels, H). The others are moved by the spline that made `smooth`."""
    margin = math.ceil(np.abs(labels).max() * np.abs(offsets).max()) + 2
    padded = [np.pad(view, margin, "edge") for view in others]

    costs, sideways = (
        np.empty((rows, len(labels), columns), np.float32) for rows, columns in (smooth.shape, smooth.T.shape)
    )

    def match(label: int, disparity: float) -> None:
        wholes, parts = np.divmod(-disparity * offsets, 1)
        corners, taps = (wholes.astype(int) + margin - 1).tolist(), b_spline(np.arange(-1, 3) - parts[..., None])
        bands = []
        for top in range(0, len(smooth), rows := max(8, _BAND_PIXELS // smooth.shape[1])):
            height, width = (band := smooth[top : top + rows]).shape
            moved = (
                cv2.sepFilter2D(
                    view[top + y : top + y + height + 3, x : x + width + 3], -1, across, down, anchor=(0, 0)
                )
                for view, (y, x), (down, across) in zip(padded, corners, taps, strict=True)
            )
            whole, half = _mismatch((view[:height, :width] for view in moved), band, subsets, _MISMATCH)
            bands.append(np.minimum(whole, _OCCLUSION_PRICE * half))
        costs[:, label] = pooled = pool_costs(np.vstack(bands))
        sideways[:, label] = cv2.transpose(pooled)

    parallel_map(match, range(len(labels)), labels)
    return costs, sideways


def _subsets(offsets: np.ndarray) -> np.ndarray:
    """Gives weights (subsets, views) that average over all the views, and then over each half of them."""
    angles = 2 * np.pi * np.arange(_DIRECTIONS) / _DIRECTIONS
    halves = np.column_stack([np.sin(angles), np.cos(angles)]) @ offsets.T > -1e-6
    members = np.vstack([np.ones(len(offsets)), halves[halves.any(1)]])
    return (members / members.sum(1, keepdims=True)).astype(np.float32)


def _mismatch(
    moved: Iterable[np.ndarray], center: np.ndarray, subsets: np.ndarray, most: float
) -> tuple[np.ndarray, ...]:
    """Gives the mean error of all the views, and of their best half."""
    errors = np.empty((subsets.shape[1], *center.shape), np.float32)
    for view, error in zip(moved, errors, strict=True):
        cv2.threshold(cv2.absdiff(view, center, error), most, most, cv2.THRESH_TRUNC, error)
    means = (subsets @ errors.reshape(len(errors), -1)).reshape(-1, *center.shape)
    return means[0], means[1:].min(0)


def _best_label(costs: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Picks it from (H, labels, W), to a fraction of a label by a parabola."""
    best = costs.argmin(1).clip(1, len(labels) - 2)
    before, at, after = (np.take_along_axis(costs, best[:, None] + i, 1)[:, 0] for i in (-1, 0, 1))
    between = ((before - after) / (2 * np.maximum(before + after - 2 * at, 1e-9))).clip(-1, 1)
    return cv2.medianBlur((labels[best] + between * (labels[1] - labels[0])).astype(np.float32), 3)


def _with_sharp_edges(
    disparity: np.ndarray, center: np.ndarray, others: list[np.ndarray], offsets: np.ndarray, subsets: np.ndarray
) -> np.ndarray:
    """Smoothing fattens near objects. Along a jump, each pixel chooses again between the two sides, by how it
    matches alone and by which side it looks like. A near point is seen by all the views, and a far one by half."""
    reach = np.ones((2 * _EDGE_REACH + 1,) * 2, np.uint8)
    far, near = cv2.erode(disparity, reach), cv2.dilate(disparity, reach)
    at_jump, was_near = near - far > _EDGE_JUMP, disparity > (far + near) / 2
    costs = []
    for side, members, subset in ((far, at_jump & ~was_near, 1), (near, at_jump & was_near, 0)):
        moved = (warped(view, side, offset) for view, offset in zip(others, offsets, strict=True))
        inner = cv2.erode((members | ~at_jump).astype(np.float32), np.ones((3, 3)))
        weights = members * (inner + np.float32(0.02))
        typical = cv2.blur(weights * center, (5, 5)) / (cv2.blur(weights, (5, 5)) + 1e-6)
        costs.append(_mismatch(moved, center, subsets, _EDGE_MISMATCH)[subset] + _LIKENESS * np.abs(center - typical))
    is_near = costs[1] < costs[0]
    return cv2.medianBlur(np.where(at_jump & (is_near != was_near), np.where(is_near, near, far), disparity), 3)
