"""The disparity of one view, by a plane sweep that allows for occlusion, gloss and noise."""

import math

import cv2
import numpy as np

from lfsr_cli.geometry.aggregation import aggregated
from lfsr_cli.geometry.disparity_range import disparity_range
from lfsr_cli.geometry.matching import Labels, matching_costs, sectors_and_subsets
from lfsr_cli.geometry.normalised_views import NormalisedViews
from lfsr_cli.geometry.shifting import sampled
from lfsr_cli.imaging.noise import noise_level
from lfsr_cli.imaging.resize import reduced_views
from lfsr_cli.lightfield import Position, grid_positions

_VIEWS_EACH_WAY = 4
_LEAST_NOISE = 0.0009
_SAME_SURFACE = 0.09
_EDGE_REACH = 3
_EDGE_JUMP = 0.3
_EDGE_MISMATCH = 0.06  # Along an edge, an error counts up to this brightness.
_LIKENESS = 0.7


def scene_disparity(
    field: NormalisedViews, reference: Position, most_pixels: int, colours: np.ndarray | None = None
) -> np.ndarray:
    """Estimates it from the views around `reference`, reduced to `most_pixels` each if they have more.

    `colours` (H, W, C) are those of that view, as it is stored. They show edges that the grey views lack.
    """
    height, width = field.views.shape[2:]
    near = _around(reference)
    factor = math.sqrt(most_pixels / (height * width))
    views = reduced_views(field.views[near], factor)
    if colours is not None:
        colours = field.gains[reference] * reduced_views(colours[None, None], factor)[0, 0]
    reference = reference[0] - near[0].start, reference[1] - near[1].start
    disparity = estimate_disparity(views, reference, ~field.dead[near], colours, must_match=True)
    disparity *= np.float32(width / views.shape[3])
    return cv2.resize(disparity, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)


def estimate_disparity(
    views: np.ndarray,
    reference: Position,
    live: np.ndarray,
    colours: np.ndarray | None = None,
    must_match: bool = False,
) -> np.ndarray:
    """Gives (H, W) in pixels a view, positive nearer, from equally bright grey views (U, V, H, W) that are `live`.

    It uses up to 9x9 of them. With `must_match`, views that have too little in common are refused.
    """
    offsets = grid_positions(live.shape) - reference
    used = live & offsets.any(-1) & (np.abs(offsets).max(-1) <= _VIEWS_EACH_WAY)
    if not used.any():
        return np.zeros(views.shape[2:], np.float32)
    center, others, offsets = views[reference], [views[u, v] for u, v in np.argwhere(used)], offsets[used]
    noise = math.hypot(_LEAST_NOISE, noise_level(views))
    labels = Labels.covering(*disparity_range(views, reference, must_match), int(np.abs(offsets).max()))
    costs = matching_costs(center, others, offsets, labels, noise)
    costs = aggregated(costs, center[..., None] if colours is None else colours, noise)
    disparity = cv2.bilateralFilter(_best_label(costs, labels.values), 11, _SAME_SURFACE, 4)
    return _with_sharp_edges(disparity, center, others, offsets)


def _around(reference: Position) -> tuple[slice, ...]:
    return tuple(slice(max(0, index - _VIEWS_EACH_WAY), index + _VIEWS_EACH_WAY + 1) for index in reference)


def _best_label(costs: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Picks it from (H, labels, W), to a fraction of a label by a parabola."""
    best = np.stack([cv2.reduceArgMin(row, 0)[0] for row in costs]).clip(1, len(labels) - 2)
    before, at, after = (np.take_along_axis(costs, best[:, None] + i, 1)[:, 0].astype(np.float32) for i in (-1, 0, 1))
    between = ((before - after) / (2 * np.maximum(before + after - 2 * at, 1))).clip(-1, 1)
    return cv2.medianBlur((labels[best] + between * (labels[1] - labels[0])).astype(np.float32), 3)


def _with_sharp_edges(
    disparity: np.ndarray, center: np.ndarray, others: list[np.ndarray], offsets: np.ndarray
) -> np.ndarray:
    """Smoothing fattens near objects. Along a jump, each pixel chooses again between the two sides, by how it
    matches alone and by which side it looks like. A near point is seen by all the views, and a far one by half."""
    reach = np.ones((2 * _EDGE_REACH + 1,) * 2, np.uint8)
    far, near = cv2.erode(disparity, reach), cv2.dilate(disparity, reach)
    at_jump, was_near = near - far > _EDGE_JUMP, disparity > (far + near) / 2
    points, own = np.argwhere(at_jump).astype(np.float32), center[at_jump]
    sectors, subsets = sectors_and_subsets(offsets)

    def cost(side: np.ndarray, members: np.ndarray, witnesses: np.ndarray) -> np.ndarray:
        shifts = side[at_jump][:, None]
        seen = np.stack([sampled(view, points - shifts * offset) for view, offset in zip(others, offsets, strict=True)])
        mismatch = (witnesses[:, sectors] @ np.abs(seen - own).clip(max=_EDGE_MISMATCH)).min(0)
        inner = cv2.erode((members | ~at_jump).astype(np.float32), np.ones((3, 3)))
        weights = members * (inner + np.float32(0.02))
        typical = cv2.blur(weights * center, (5, 5)) / (cv2.blur(weights, (5, 5)) + 1e-6)
        return mismatch + _LIKENESS * np.abs(own - typical[at_jump])

    is_near = was_near.copy()
    is_near[at_jump] = cost(near, at_jump & was_near, subsets[:1]) < cost(far, at_jump & ~was_near, subsets[1:])
    return cv2.medianBlur(np.where(is_near != was_near, np.where(is_near, near, far), disparity), 3)
