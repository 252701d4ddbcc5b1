"""Tries both sets of weights on a few small patches, to learn whether the input suits `m2mt`.

`m2mt` expects a clean bicubic reduction, and makes up detail for noise, JPEG, a zipper or aliasing. `photo` was trained
on all of these. Where the two nearly agree, `m2mt` cannot be far wrong, and is most often a little better.
"""

import cv2
import numpy as np
import torch

from lfsr_cli.imaging.colour import to_studio_range
from lfsr_cli.imaging.crops import window_means
from lfsr_cli.lightfield import center_of
from lfsr_cli.models.engine import Engine
from lfsr_cli.upscaling.windows import around

PATCH = 14
_PATCHES = 4
_BORDER = 2
_MOST_DISAGREEMENT = 0.35  # Most clean reductions gave less, and real captures and aliasing 0.49 and more.
_SOFT = (1.5 / 255) ** 2  # In a soft scene, `m2mt` adds less than this even where it adds most.
_LESS_THAN_A_SENSOR = 0.3 / 255
_FAINT = (0.1 / 255) ** 2  # So little detail does no harm either way.


def suits_clean_weights(views: np.ndarray, noise: float, clean: Engine, photo: Engine) -> bool:
    """Judges by grey views (U, V, H, W) with this much `noise`."""
    window = around(center_of(views.shape), (len(views), views.shape[1]), clean.description.views).positions
    views = views[window[..., 0], window[..., 1]]
    luma = torch.from_numpy(to_studio_range(_most_aliased(views)))
    edge = _BORDER * clean.description.scale
    claimed, witnessed = (engine(luma)[..., edge:-edge, edge:-edge].flatten(1) for engine in (clean, photo))
    power = witnessed.square().mean(1) + _FAINT
    if ((claimed - witnessed).square().mean(1) / power).mean() < _MOST_DISAGREEMENT:
        return True
    # `photo` may take a soft scene for a soft lens. A lens comes with a sensor's noise, so without that it is wrong.
    return bool(claimed.square().mean() < _SOFT) and noise < _LESS_THAN_A_SENSOR


def _most_aliased(views: np.ndarray) -> np.ndarray:
    """Finds patches, well apart, in which the central view is least like the mean of its neighbours."""
    u, v = center_of(views.shape)
    unlike = np.sqrt(np.abs(views[u, v - 1] + views[u, v + 1] + views[u - 1, v] + views[u + 1, v] - 4 * views[u, v]))
    scores = window_means(unlike, PATCH, PATCH)
    apart = max(PATCH, len(scores) // 5)
    patches: list[np.ndarray] = []
    while len(patches) < _PATCHES and scores.max() > -1:
        left, top = cv2.minMaxLoc(scores)[3]
        patches.append(views[:, :, top : top + PATCH, left : left + PATCH])
        scores[max(0, top - apart) : top + apart, max(0, left - apart) : left + apart] = -1
    return np.stack(patches)
