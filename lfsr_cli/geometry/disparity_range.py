"""Finds by a coarse search the range of disparities that the plane sweep must cover."""

import math

import cv2
import numpy as np

from lfsr_cli.errors import InputError
from lfsr_cli.geometry.shear import FEWEST_MATCHES, shear_reach, whole_disparities
from lfsr_cli.imaging.resize import reduced_views
from lfsr_cli.lightfield import Position, grid_positions

_OVERVIEW_SIDE = 64
_SMALLEST_OVERVIEW = 24  # In less, a wide search matches by chance.
_WIDEST = 1 / 3  # Neighbouring views may lie this share of their shorter side apart.
_BEYOND = 0.1  # The scene reaches past a limit if this share of its matches does.
_STRAY = 0.02
_LONGEST_SEARCH = 32
_BY_CHANCE = 0.25  # Even in unrelated pictures, a smaller share of the pixels finds a match.
_ALIKE = 0.5
_PLAIN = 0.05


def disparity_range(views: np.ndarray, reference: Position, must_match: bool) -> tuple[float, float]:
    """Gives the lowest and the highest, with a margin for the search's rounding, for grey views (U, V, H, W).

    The usual search is short. A first one, on small copies, shows whether it must be made longer.
    """
    near = (grid_positions((3, 3)) + np.subtract(reference, 1)).clip(0, np.subtract(views.shape[:2], 1))
    neighbours = views[near[..., 0], near[..., 1]]
    overview = reduced_views(neighbours, _OVERVIEW_SIDE / min(views.shape[2:]))
    reach = shear_reach(views.shape[2:])
    if min(overview.shape[2:]) >= _SMALLEST_OVERVIEW:
        pixel = views.shape[3] / overview.shape[3]
        widest = round(_WIDEST * min(overview.shape[2:]))
        rough = _matches(overview, near, widest)
        is_unknown = len(rough) < FEWEST_MATCHES * overview[0, 0].size
        is_unrelated = len(rough) < _BY_CHANCE * overview[0, 0].size and _differ(overview)
        if must_match and (is_unrelated or (not is_unknown and (np.abs(rough) == widest).mean() > _BEYOND)):
            raise InputError(
                f"has no depth to find: neighbouring views are unrelated, or over {widest * pixel:.0f} pixels apart"
            )
        farthest = pixel * (np.abs(rough) + 0.5) * (rough != 0)
        if not is_unknown and (farthest > reach).mean() > _BEYOND:
            reach = math.ceil(np.quantile(farthest, 1 - _STRAY) + pixel / 2)
    shrink = min(1, _LONGEST_SEARCH / reach) if reach else 1
    found = _matches(reduced_views(neighbours, shrink), near, math.ceil(shrink * reach))
    low, high = np.quantile(found, (0.002, 0.998)) if len(found) else (0, 0)
    return (low - 1) / shrink, (high + 1) / shrink


def _matches(neighbours: np.ndarray, near: np.ndarray, reach: int) -> np.ndarray:
    """`near` (3, 3, 2) gives their places in the grid. At its edge, the reference stands in for those that it lacks."""
    places = near - near[1, 1] + 1
    return whole_disparities(neighbours, places, slice(0, neighbours.shape[2]), slice(0, neighbours.shape[3]), reach)


def _differ(overview: np.ndarray) -> bool:
    """Tells unrelated views from those in which nothing matches only because the scene is plain."""
    center = overview[1, 1]
    others = [overview[place] for place in ((0, 1), (1, 0), (1, 2), (2, 1)) if (overview[place] != center).any()]
    likeness = [cv2.matchTemplate(other, center, cv2.TM_CCOEFF_NORMED).item() for other in others]
    return bool(others) and center.std() > _PLAIN * center.mean() and max(likeness) < _ALIKE
