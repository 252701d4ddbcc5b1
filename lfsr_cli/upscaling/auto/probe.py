"""Tries both sets of weights on a few small patches, to learn whether clean input suits `m2mt`.

`m2mt` expects the antialiasing of a bicubic reduction. Given more aliasing, as from a renderer or a box filter, it
makes up several times too much detail. `photo` was trained on every kind, so it serves as the witness.
"""

import cv2
import numpy as np
import torch

from lfsr_cli.imaging.colour import to_studio_range
from lfsr_cli.models.engine import Engine
from lfsr_cli.upscaling.windows import around

PATCH = 14
_PATCHES, _BORDER = 3, 2
_FAINT = (0.1 / 255) ** 2  # so little detail does no harm either way


def confirmed_share(views: np.ndarray, clean: Engine, photo: Engine) -> float:
    """The share of what `clean` adds to grey views (U, V, H, W) that `photo` adds too. Below a half, it does harm."""
    window = around((len(views) // 2, views.shape[1] // 2), (len(views), views.shape[1]), 5).positions
    views = views[window[..., 0], window[..., 1]]
    luma = torch.from_numpy(to_studio_range(_most_aliased(views)))
    edge = _BORDER * clean.network.config.scale
    claimed, witnessed = (engine(luma)[..., edge:-edge, edge:-edge].flatten(1) for engine in (clean, photo))
    return float((((claimed * witnessed).mean(1) + _FAINT) / (claimed.square().mean(1) + _FAINT)).mean())


def _most_aliased(views: np.ndarray) -> np.ndarray:
    """Patches, well apart, in which the central view is least like the mean of its neighbours."""
    unlike = np.sqrt(np.abs(views[2, 1] + views[2, 3] + views[1, 2] + views[3, 2] - 4 * views[2, 2]))
    scores = cv2.blur(unlike, (PATCH, PATCH), anchor=(0, 0))[
        : len(unlike) - PATCH + 1, : unlike.shape[1] - PATCH + 1
    ].copy()
    apart = max(PATCH, len(scores) // 5)
    patches: list[np.ndarray] = []
    while len(patches) < _PATCHES and scores.max() > -1:
        left, top = cv2.minMaxLoc(scores)[3]
        patches.append(views[:, :, top : top + PATCH, left : left + PATCH])
        scores[max(0, top - apart) : top + apart, max(0, left - apart) : left + apart] = -1
    return np.stack(patches)
