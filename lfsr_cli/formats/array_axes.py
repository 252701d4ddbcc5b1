"""Catches an array whose shape fits (U, V, H, W[, C]) although its axes stand for something else."""

import numpy as np

from lfsr_cli.errors import InputError
from lfsr_cli.geometry.proof import SMALLEST_SIDE, measure_views
from lfsr_cli.lightfield import LARGEST_USUAL_GRID


def has_doubtful_axes(shape: tuple[int, ...]) -> bool:
    return _may_have_pixels_first(shape) or _may_have_colour_first(shape)


def check_axes(array: np.ndarray) -> None:
    """Lets the parallax decide, for a shape that leaves a doubt."""
    shape = array.shape
    way_out = f"save it as (U, V, H, W[, C]), or give --grid {'x'.join(map(str, shape[:2]))} if it is that already"
    if _may_have_pixels_first(shape):
        pixels_last = np.moveaxis(array, (0, 1), (2, 3))
        if min(shape[2:4]) < SMALLEST_SIDE or _shows_views(pixels_last):
            raise InputError(f"shape {shape} seems to have its pixel axes before its view axes; {way_out}")
    if _may_have_colour_first(shape) and min(shape[2:]) >= SMALLEST_SIDE and not _shows_views(array):
        raise InputError(f"shape {shape} shows no parallax, so its axis of 3 may be colour; {way_out}")


def _may_have_pixels_first(shape: tuple[int, ...]) -> bool:
    return len(shape) >= 4 and max(shape[:2]) > max(LARGEST_USUAL_GRID, min(shape[2:4])) and min(shape[:2]) > 4


def _may_have_colour_first(shape: tuple[int, ...]) -> bool:
    """Torch keeps a stack of pictures as (N, 3, H, W)."""
    return len(shape) == 4 and shape[:2].count(3) == 1


def _shows_views(views: np.ndarray) -> bool:
    parallax = measure_views(views)
    return parallax is not None and parallax.is_steady
