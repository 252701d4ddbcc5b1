"""Resizing. This field has two bicubics: PyTorch's, inside the networks, and MATLAB's, which makes test inputs."""

import functools
import math
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from lfsr_cli.lightfield import LightField, each_view


def bicubic(picture: np.ndarray, scale: int) -> np.ndarray:
    """Enlarges (H, W[, C]) floats as PyTorch does: a = -0.75, edges repeated."""
    return resized(picture, (scale * picture.shape[0], scale * picture.shape[1]))


def resized(picture: np.ndarray, size: tuple[int, ...], method: int | None = None) -> np.ndarray:
    """Gives (H, W[, C]) this height and width. By default it is averaged down, or enlarged by bicubic."""
    if method is None:
        method = cv2.INTER_AREA if size[1] < picture.shape[1] else cv2.INTER_CUBIC
    return cv2.resize(picture, (size[1], size[0]), interpolation=method).reshape(*size, *picture.shape[2:])


def reduced_views(views: np.ndarray, factor: float) -> np.ndarray:
    """Averages (U, V, H, W[, C]) down to `factor` times their sides. A factor of 1 or more leaves them as they are."""
    if factor >= 1:
        return views
    height, width = (max(1, round(factor * side)) for side in views.shape[2:4])

    def reduced(view: np.ndarray) -> np.ndarray:
        supported = view.astype(np.float32, copy=False) if view.dtype.kind == "f" else view
        return resized(supported, (height, width), cv2.INTER_AREA).astype(view.dtype, copy=False)

    return each_view(reduced, views)


def no_larger_than(light_field: LightField, side: int) -> LightField:
    return replace(light_field, data=reduced_views(light_field.data, side / max(light_field.data.shape[2:4])))


def matlab_resize(pictures: np.ndarray, factor: float) -> np.ndarray:
    """Resizes (..., H, W, C) floats as MATLAB's `imresize` does: a = -0.5, antialiased, edges mirrored."""
    return _multiplied(pictures, *(_matlab_matrix(side, factor) for side in pictures.shape[-3:-1]))


def before_matlab_enlargement(pictures: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    """Gives the pictures of this size that `matlab_resize` enlarges to (..., H, W, C), or as nearly as can be."""
    pairs = zip(size, pictures.shape[-3:-1], strict=True)
    return _multiplied(
        pictures, *(np.linalg.pinv(_matlab_matrix(small, large / small).toarray()) for small, large in pairs)
    )


def _multiplied(pictures: np.ndarray, down: Any, across: Any) -> np.ndarray:
    *batch, height, width, channels = pictures.shape
    down, across = down.astype(pictures.dtype), across.astype(pictures.dtype)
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


@functools.lru_cache(8)
def _matlab_matrix(length: int, factor: float) -> Any:
    from scipy.sparse import csr_array  # It is slow to import, and only scoring needs it.

    stretch = max(1.0, 1 / factor)
    outputs = np.arange(math.ceil(length * factor))[:, None]
    centres = (outputs + 0.5) / factor - 0.5
    inputs = np.floor(centres - 2 * stretch).astype(int) + np.arange(math.ceil(4 * stretch) + 2)
    weights = cubic_weight((inputs - centres) / stretch)
    weights /= weights.sum(1, keepdims=True)
    mirrored = np.minimum(inputs % (2 * length), (-1 - inputs) % (2 * length))
    rows = np.broadcast_to(outputs, inputs.shape)
    return csr_array((weights.ravel(), (rows.ravel(), mirrored.ravel())), shape=(len(outputs), length))
