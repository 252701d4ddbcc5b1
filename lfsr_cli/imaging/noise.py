"""Measures the noise in grey views, or in one picture."""

import functools

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lfsr_cli.lightfield import central_views

_BLOCK = 24
_BLOCKS_PER_SIDE = 7
_SMALLEST_BLOCK = 12
_MOST_CLIPPED = 0.3  # A block with a larger share of clipped pixels says nothing of the noise.
_FEWEST_USABLE = 0.2


def noise_level(views: np.ndarray) -> float:
    """Gives the standard deviation of the noise in views (U, V, H, W), or 0 if they are too small to tell.

    Within a small block, the same few pixels in neighbouring views repeat one another up to a shift, so the picture
    fills few dimensions of their covariance while noise fills all. Aliasing and fine texture therefore do not count.
    """
    views = central_views(views, 3)
    height, width = (min(_BLOCK, side) for side in views.shape[2:])
    if min(height, width) < _SMALLEST_BLOCK:
        return 0.0
    ys, xs = (
        np.unique(np.linspace(0, room, _BLOCKS_PER_SIDE).astype(int))
        for room in np.subtract(views.shape[2:], (height, width))
    )
    blocks = np.stack([views[..., y : y + height, x : x + width] for y in ys for x in xs])
    levels = _weak_components(blocks) / _weak_components_of_unit_noise(blocks.shape[1:])
    # Clipped areas have no noise, however much the rest has.
    unclipped = (blocks == blocks.max((1, 2, 3, 4), keepdims=True)).mean((1, 2, 3, 4)) < _MOST_CLIPPED
    unclipped &= (blocks <= 0).mean((1, 2, 3, 4)) < _MOST_CLIPPED
    return float(np.quantile(levels[unclipped], 0.25)) if unclipped.mean() > _FEWEST_USABLE else 0.0


def _weak_components(blocks: np.ndarray) -> np.ndarray:
    side = 3 if blocks.shape[1] * blocks.shape[2] >= 4 else 5
    windows = sliding_window_view(blocks, (side, side), (3, 4))
    patches = np.moveaxis(windows, (3, 4), (1, 2)).reshape(len(blocks), windows.shape[3] * windows.shape[4], -1)
    patches = patches - patches.mean(1, keepdims=True, dtype=float)
    variances = np.linalg.eigvalsh(patches.mT @ patches)
    # In one image alone, texture reaches all but the very weakest.
    return np.sqrt(variances[:, variances.shape[1] // 3 if blocks.shape[1] * blocks.shape[2] > 1 else 0].clip(0))


@functools.cache
def _weak_components_of_unit_noise(shape: tuple[int, ...]) -> float:
    return float(_weak_components(np.random.default_rng(0).normal(size=(8, *shape))).mean())
