"""The two bicubic resizes of this field: PyTorch's, inside the networks, and MATLAB's, which makes test inputs."""

import math
from typing import Any

import cv2
import numpy as np


def bicubic(picture: np.ndarray, scale: int) -> np.ndarray:
    """Enlarges (H, W[, C]) floats as PyTorch does: a = -0.75, edges repeated."""
    height, width = scale * picture.shape[0], scale * picture.shape[1]
    return cv2.resize(picture, (width, height), interpolation=cv2.INTER_CUBIC).reshape(
        height, width, *picture.shape[2:]
    )


def matlab_resize(pictures: np.ndarray, factor: float) -> np.ndarray:
    """MATLAB's `imresize` of (..., H, W, C) floats: a = -0.5, antialiased, edges mirrored."""
    *batch, height, width, channels = pictures.shape
    down, across = (_matlab_matrix(side, factor).astype(pictures.dtype) for side in (height, width))
    out = np.empty((*batch, down.shape[0], across.shape[0], channels), pictures.dtype)
    for index in np.ndindex(*batch):
        rows = (down @ pictures[index].reshape(height, -1)).reshape(-1, width, channels)
        columns = across @ rows.swapaxes(0, 1).reshape(width, -1)
        out[index] = columns.reshape(across.shape[0], -1, channels).swapaxes(0, 1)
    return out


def cubic_weight(distance: np.ndarray) -> np.ndarray:
    """Keys's kernel with a = -0.5."""
    t = np.abs(distance)
    return np.where(t <= 1, (1.5 * t - 2.5) * t * t + 1, ((2.5 - 0.5 * t) * t - 4) * t + 2) * (t <= 2)


def _matlab_matrix(length: int, factor: float) -> Any:
    from scipy.sparse import csr_array  # slow to import, and only scoring needs it

    stretch = max(1.0, 1 / factor)
    outputs = np.arange(math.ceil(length * factor))[:, None]
    centres = (outputs + 0.5) / factor - 0.5
    inputs = np.floor(centres - 2 * stretch).astype(int) + np.arange(math.ceil(4 * stretch) + 2)
    weights = cubic_weight((inputs - centres) / stretch)
    weights /= weights.sum(1, keepdims=True)
    mirrored = np.minimum(inputs % (2 * length), (-1 - inputs) % (2 * length))
    rows = np.broadcast_to(outputs, inputs.shape)
    return csr_array((weights.ravel(), (rows.ravel(), mirrored.ravel())), shape=(len(outputs), length))
