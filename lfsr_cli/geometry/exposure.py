"""Gains that bring dim or unequal grey views (U, V, H, W) to the brightness that the networks were trained on."""

import cv2
import numpy as np

from lfsr_cli.geometry.shear import overlap
from lfsr_cli.lightfield import Position, grid_positions

_DIM = 0.5  # Highlights below this are raised to it.
_UNEQUAL = 0.02  # A smaller spread of brightness does the networks no harm.
DEAD_LEVEL = 0.15  # A view is dead below this share of the bright views' level.
_SAMPLES = 128  # So many pixels along a side are looked at.


def dead_views(means: np.ndarray) -> np.ndarray:
    """Marks the views that hold next to nothing, like the corners of a Lytro grid."""
    return means.clip(0) < DEAD_LEVEL * np.quantile(means, 0.9, method="higher")


def stand_ins(dead: np.ndarray) -> np.ndarray:
    """Gives, as (U, V, 2), each view's own position, or for a dead one that of the nearest live view."""
    positions, live = grid_positions(dead.shape), np.argwhere(~dead)
    for position in np.argwhere(dead):
        positions[tuple(position)] = live[np.square(live - position).sum(1).argmin()]
    return positions


def equalising_gains(views: np.ndarray, dead: np.ndarray, reference: Position, shear: int) -> np.ndarray:
    """Gives a gain for each view. `shear` is the rough disparity, or what enters a view would pass for brightness."""
    logs = np.zeros(dead.shape)
    for position in np.argwhere(~dead):
        pair = overlap(views[reference], views[tuple(position)], *(shear * (position - reference)))
        logs[tuple(position)] = _log_ratio(*map(_sampled, pair)) if min(pair[0].shape) >= 8 else 0
    return np.exp(logs) if np.ptp(logs) > _UNEQUAL else np.ones(dead.shape)


def brightening(view: np.ndarray) -> float:
    highlights = float(np.quantile(_sampled(view), 0.999))
    return max(1.0, _DIM / highlights) if highlights > 1e-6 else 1.0


def _log_ratio(first: np.ndarray, second: np.ndarray) -> float:
    """Parallax moves the ratio of the means, and that of the flattest pixels, but seldom both the same way."""
    first, second = (cv2.blur(picture, (3, 3)) for picture in (first, second))
    lit = (first > 0.25 * abs(first.mean())) & (second > 0.25 * abs(second.mean()))
    if not lit.any() or min(first.mean(), second.mean()) <= 0:
        return 0.0
    roughness = sum(cv2.morphologyEx(p, cv2.MORPH_GRADIENT, np.ones((5, 5)))[lit] / p[lit] for p in (first, second))
    flat = roughness <= np.quantile(roughness, 0.25)
    by_pixel = np.median(np.log(first[lit][flat] / second[lit][flat]))
    return float(np.median([by_pixel, np.log(first.mean() / second.mean()), 0]))


def _sampled(picture: np.ndarray) -> np.ndarray:
    step_y, step_x = (side // _SAMPLES | 1 for side in picture.shape)  # Odd steps meet both phases of a zipper.
    return np.ascontiguousarray(picture[::step_y, ::step_x])
