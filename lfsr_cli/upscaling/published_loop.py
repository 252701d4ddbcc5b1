"""The test loop of the published code: 32-pixel patches 16 apart, each cut to its middle."""

import math
from collections.abc import Callable

import numpy as np
import torch

from lfsr_cli.models.engine import Engine
from lfsr_cli.models.network import bicubic_planes
from lfsr_cli.progress import Progress, part_of, unreported
from lfsr_cli.upscaling import ensemble

PATCH, STRIDE = 32, 16
MARGIN = (PATCH - STRIDE) // 2


def enlarged_as_published(engine: Engine, planes: np.ndarray, tta: bool, progress: Progress) -> np.ndarray:
    """Enlarges float32 views (U, V, [3,] H, W), perhaps as the mean over the self-ensemble."""
    scale, passes = engine.description.scale, ensemble.PASSES if tta else 1
    steps = iter(range(passes))

    def network(patches: torch.Tensor) -> torch.Tensor:
        return bicubic_planes(patches, scale) + engine(patches, margin=MARGIN)

    def whole(views: torch.Tensor) -> torch.Tensor:
        step, batch = part_of(progress, next(steps), passes), engine.description.patches_at_once
        return torch.from_numpy(run_published_loop(network, views[0].numpy(), scale, batch, step))[None]

    views = torch.from_numpy(planes)[None]
    return (ensemble.self_ensemble(whole, views, has_views=True) if tta else whole(views))[0].numpy()


def run_published_loop(
    network: Callable[[torch.Tensor], torch.Tensor],
    planes: np.ndarray,
    scale: int,
    batch: int = 1,
    progress: Progress = unreported,
) -> np.ndarray:
    """Enlarges float32 (..., H, W) with a network that maps (B, ..., 32, 32) to its enlargement."""
    *grid, height, width = planes.shape
    rows, columns = math.ceil(height / STRIDE), math.ceil(width / STRIDE)
    margins = (MARGIN, MARGIN + STRIDE - 1)
    padded = torch.from_numpy(np.pad(planes, [(0, 0)] * len(grid) + [margins] * 2, "symmetric"))
    patches = padded.unfold(len(grid), PATCH, STRIDE).unfold(len(grid) + 1, PATCH, STRIDE)
    places = list(np.ndindex(rows, columns))
    kept = slice(MARGIN * scale, (MARGIN + STRIDE) * scale)
    step = STRIDE * scale
    out = np.empty((*grid, rows, step, columns, step), np.float32)
    for first in range(0, len(places), batch):
        some = places[first : first + batch]
        enlarged = network(torch.stack([patches[..., i, j, :, :] for i, j in some]))
        for (i, j), patch in zip(some, enlarged[..., kept, kept].cpu().numpy(), strict=True):
            out[..., i, :, j, :] = patch
        progress((first + len(some)) / len(places))
    return out.reshape(*grid, rows * step, columns * step)[..., : height * scale, : width * scale]
