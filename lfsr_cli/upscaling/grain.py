"""Gives an enlarged picture back some of the grain that a network took out."""

import cv2
import numpy as np

from lfsr_cli.imaging.colour import colour_channels, from_unit, grey, to_unit
from lfsr_cli.imaging.resize import bicubic
from lfsr_cli.imaging.samples import usable_view
from lfsr_cli.imaging.sharpening import blur

_COARSEST_GRAIN = 1.0  # This is a sigma in the input's pixels. What differs more broadly is the network's sharpening.
_MOST_GRAIN = (
    2.5  # Beyond so many times the typical difference lies an edge, whose old softness and zipper must not return.
)


def with_grain(enlarged: np.ndarray, original: np.ndarray, white: float, share: float) -> np.ndarray:
    """Takes two stored views (H, W, C). The grain is grey, since coloured noise looks like a fault."""
    result = to_unit(enlarged, white)
    height, width = original.shape[:2]
    removed = grey(usable_view(original, white)) - cv2.resize(
        grey(result), (width, height), interpolation=cv2.INTER_AREA
    )
    grain = removed - blur(removed, _COARSEST_GRAIN)
    most = _MOST_GRAIN * float(np.abs(grain).mean())
    colour_channels(result)[:] += share * bicubic(grain.clip(-most, most), len(result) // height)[..., None]
    return from_unit(result, white, enlarged.dtype)
