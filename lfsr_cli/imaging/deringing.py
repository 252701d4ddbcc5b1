"""Takes out the ripples and speckles that JPEG leaves beside strong edges, before a network sharpens them."""

import cv2
import numpy as np

from lfsr_cli.imaging.colour import from_unit, grey, to_unit
from lfsr_cli.imaging.sharpening import blur

_RIPPLE = 10  # At quality 50, differences of about so many levels in 255 are smoothed.
_PATCH, _SEARCH = 3, 9
_BLOCK = np.ones((9, 9), np.uint8)  # An edge rings throughout its block.
_CONTRAST = (0.25, 0.55)  # Beside weaker edges, small differences are more often texture.


def without_ringing(picture: np.ndarray, coarseness: float) -> np.ndarray:
    """Takes floats (H, W, 1 or 3). `coarseness` is the JPEG's quantisation over that of quality 50."""
    levels = cv2.fastNlMeansDenoising(
        from_unit(picture, 255, np.uint8), None, _RIPPLE * coarseness**0.5, _PATCH, _SEARCH
    )
    contrast = cv2.morphologyEx(grey(picture), cv2.MORPH_GRADIENT, _BLOCK)
    share = blur(np.interp(contrast, _CONTRAST, (0, 1)).astype(np.float32), 1.0)
    return picture + share[..., None] * (to_unit(levels, 255).reshape(picture.shape) - picture)
