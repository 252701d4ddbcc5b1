"""The test loop of the published code: 32-pixel patches 16 apart, one at a time, each cut to its middle."""

import math
from collections.abc import Callable

import numpy as np
import torch

PATCH, STRIDE = 32, 16
_MARGIN = (PATCH - STRIDE) // 2


def run_published_loop(network: Callable[[torch.Tensor], torch.Tensor], luma: np.ndarray, scale: int) -> np.ndarray:
    """Enlarges float32 (U, V, H, W) with a network that maps (1, U, V, 32, 32) to its enlargement."""
    *grid, height, width = luma.shape
    rows, columns = math.ceil(height / STRIDE), math.ceil(width / STRIDE)
    margins = (_MARGIN, _MARGIN + STRIDE - 1)
    padded = torch.from_numpy(np.pad(luma, ((0, 0), (0, 0), margins, margins), "symmetric"))
    kept, step = slice(_MARGIN * scale, (_MARGIN + STRIDE) * scale), STRIDE * scale
    out = np.empty((*grid, rows * step, columns * step), np.float32)
    for i, j in np.ndindex(rows, columns):
        patch = padded[None, :, :, i * STRIDE : i * STRIDE + PATCH, j * STRIDE : j * STRIDE + PATCH].contiguous()
        out[..., i * step : (i + 1) * step, j * step : (j + 1) * step] = network(patch)[0, :, :, kept, kept]
    return out[..., : height * scale, : width * scale]
