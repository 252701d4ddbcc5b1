"""Views as floats that a network can take: one NaN or huge value would ruin every pixel near it."""

import logging

import cv2
import numpy as np

from lfsr_cli.errors import InputError
from lfsr_cli.imaging.colour import to_unit
from lfsr_cli.lightfield import LightField

_LOWEST, _HIGHEST = -0.25, 1.25  # Reducing a picture overshoots 0..1, and the overshoot carries detail.
_WILD = 4.0
_FAR_BELOW = -0.5
_MOST_NEGATIVE = 0.05  # A larger share of such samples than noise gives means another scale, such as -1..1.


def usable_view(view: np.ndarray, white: float) -> np.ndarray:
    """Gives (H, W, C) as float32 with white at 1."""
    unit = to_unit(view, white)
    if view.dtype.kind == "f":
        _tame(unit)
    if view.shape[2] % 2 == 0:
        _fill_transparent(unit)
    return unit


def _tame(unit: np.ndarray) -> None:
    """Wild samples take the mean of their neighbours, and the rest are clamped."""
    wild = ~(np.abs(unit) <= _WILD)
    if wild.any():
        unit[wild] = 0
        sums, counts = (cv2.blur(x, (3, 3)).reshape(unit.shape) for x in (unit, (~wild).astype(np.float32)))
        unit[wild] = sums[wild] / np.maximum(counts[wild], 0.1)
    unit.clip(_LOWEST, _HIGHEST, out=unit)


def _fill_transparent(unit: np.ndarray) -> None:
    """Transparent pixels take the nearest visible colour. Their own is arbitrary, and would come out as a fringe."""
    hidden = unit[..., -1] <= 0
    if hidden.any() and not hidden.all():
        _, nearest = cv2.distanceTransformWithLabels(
            hidden.astype(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
        )
        unit[hidden, :-1] = unit[~hidden, :-1][nearest[hidden].astype(int) - 1]


def check_samples(light_field: LightField) -> list[str]:
    """Warns of what `usable_view` will replace or clamp, and gives the warning. Refuses what that would ruin."""
    data = light_field.data
    if data.dtype.kind != "f":
        return []
    unusable = negative = 0
    for position in np.ndindex(light_field.grid):
        unit = to_unit(data[position], light_field.white)
        unusable += unit.size - int(np.count_nonzero((unit >= _LOWEST) & (unit <= _HIGHEST)))
        negative += int(np.count_nonzero((unit < _FAR_BELOW) & (unit > -np.inf)))
    if negative > _MOST_NEGATIVE * data.size:
        raise InputError(f"{negative / data.size:.0%} of its samples are far below zero; scale them so that black is 0")
    if unusable == data.size:
        raise InputError("holds nothing but NaN or infinity")
    warnings = [f"{unusable:,} sample(s) were NaN or far out of range, and were replaced"] if unusable else []
    for warning in warnings:
        logging.getLogger(__name__).warning("%s: %s", light_field.metadata.source or "the light field", warning)
    return warnings
