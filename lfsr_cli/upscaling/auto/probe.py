"""Tries both sets of weights on a few small patches, to learn whether the input suits `m2mt`.

`m2mt` expects a clean bicubic reduction, and makes up detail for noise, JPEG, a zipper or aliasing. `photo` was trained
on all of these. Where the two nearly agree, `m2mt` cannot be far wrong, and is most often a little better.
"""

import cv2
import numpy as np
import torch

from lfsr_cli.imaging.colour import to_studio_range
from lfsr_cli.imaging.crops import window_means
from lfsr_cli.imaging.sharpening import blur
from lfsr_cli.lightfield import center_of
from lfsr_cli.models.engine import Engine
from lfsr_cli.upscaling.windows import around

PATCH = 12
_PATCHES = 4
_BORDER = 2
_EDGE_WIDTH = 3
_MOST_DISAGREEMENT = 0.35  # Nine scenes gave up to 0.34 when clean, and 0.54 or more through a box filter.
_SOFT = (1.5 / 255) ** 2  # In a soft scene, `m2mt` adds less than this even where it adds most.
_LESS_THAN_A_SENSOR = 0.3 / 255
_FAINT = (0.1 / 255) ** 2  # So little detail does no harm either way.


def suits_clean_weights(views: np.ndarray, noise: float, clean: Engine, photo: Engine) -> bool:
    """Judges by grey views (U, V, H, W) with this much `noise`."""
    window = around(center_of(views.shape), (len(views), views.shape[1]), clean.description.views).positions
    views = views[window[..., 0], window[..., 1]]
    luma = torch.from_numpy(to_studio_range(_strongest_edges(views)))
    edge = _BORDER * clean.description.scale
    claimed, witnessed = (engine(luma)[..., edge:-edge, edge:-edge].flatten(1) for engine in (clean, photo))
    power = witnessed.square().mean(1) + _FAINT
    if ((claimed - witnessed).square().mean(1) / power).mean() < _MOST_DISAGREEMENT:
        return True
    # `photo` may take a soft scene for a soft lens. A lens comes with a sensor's noise, so without that it is wrong.
    return bool(claimed.square().mean() < _SOFT) and noise < _LESS_THAN_A_SENSOR


def _strongest_edges(views: np.ndarray) -> np.ndarray:
    """Finds patches, well apart, in which the central view has most contrast. A wrong choice would cost most there."""
    centre = views[center_of(views.shape)]
    scores = window_means(np.abs(centre - blur(centre, _EDGE_WIDTH)), PATCH, PATCH)
    apart = max(PATCH, len(scores) // 5)
    patches: list[np.ndarray] = []
    while len(patches) < _PATCHES and scores.max() > -1:
        left, top = cv2.minMaxLoc(scores)[3]
        patches.append(views[:, :, top : top + PATCH, left : left + PATCH])
        scores[max(0, top - apart) : top + apart, max(0, left - apart) : left + apart] = -1
    return np.stack(patches)
