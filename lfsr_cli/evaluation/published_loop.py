"""The test loop of the published code: 32-pixel patches 16 apart, each cut to its middle."""

import math
from collections.abc import Callable

import numpy as np
import torch

from lfsr_cli.progress import Progress, unreported

PATCH, STRIDE = 32, 16
MARGIN = (PATCH - STRIDE) // 2


def run_published_loop(
    network: Callable[[torch.Tensor], torch.Tensor],
    luma: np.ndarray,
    scale: int,
    batch: int = 1,
    progress: Progress = unreported,
) -> np.ndarray:
    """Enlarges float32 (U, V, H, W) with a network that maps (B, U, V, 32, 32) to its enlargement."""
    *grid, height, width = luma.shape
    rows, columns = math.ceil(height / STRIDE), math.ceil(width / STRIDE)
    margins = (MARGIN, MARGIN + STRIDE - 1)
    padded = torch.from_numpy(np.pad(luma, ((0, 0), (0, 0), margins, margins), "symmetric"))
    patches = padded.unfold(2, PATCH, STRIDE).unfold(3, PATCH, STRIDE)
    places = list(np.ndindex(rows, columns))
    kept = slice(MARGIN * scale, (MARGIN + STRIDE) * scale)
    step = STRIDE * scale
    out = np.empty((*grid, rows, step, columns, step), np.float32)
    for first in range(0, len(places), batch):
        some = places[first : first + batch]
        enlarged = network(torch.stack([patches[:, :, i, j] for i, j in some]))
        for (i, j), patch in zip(some, enlarged[..., kept, kept].cpu().numpy(), strict=True):
            out[:, :, i, :, j] = patch
        progress((first + len(some)) / len(places))
    return out.reshape(*grid, rows * step, columns * step)[..., : height * scale, : width * scale]
