"""A curve that folds light brighter than white into the top of the displayed range, and its inverse."""

import numpy as np

_KNEE = 0.6  # Linear light up to this level, which is 203 in 8-bit sRGB, is left as it is.


def fold_highlights(linear: np.ndarray, brightest: float) -> np.ndarray:
    """Maps 0..`brightest` to 0..1 with Reinhard's extended curve above a knee. At a `brightest` of 1 it is straight."""
    excess, most = _above_the_knee(linear), _above_the_knee(np.array(brightest)).item()
    return np.minimum(linear, _KNEE) + (1 - _KNEE) * excess * (1 + excess / most**2) / (1 + excess)


def unfold_highlights(folded: np.ndarray, brightest: float) -> np.ndarray:
    shown, most = _above_the_knee(folded), _above_the_knee(np.array(brightest)).item()
    excess = 2 * shown / (1 - shown + np.sqrt((1 - shown) ** 2 + 4 * shown / most**2))
    return np.minimum(folded, _KNEE) + (1 - _KNEE) * excess


def _above_the_knee(levels: np.ndarray) -> np.ndarray:
    return (levels - _KNEE).clip(0) / (1 - _KNEE)
