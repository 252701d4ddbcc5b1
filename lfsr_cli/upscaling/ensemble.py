"""The papers' self-ensemble: the mean over the eight flips and transposes."""

from collections.abc import Callable
from functools import reduce
from itertools import compress, product

import numpy as np
import torch
from torch import Tensor

from lfsr_cli.geometry.sectors import MIRRORS, mirrored_picture, mirrored_planes

PASSES = 8


def self_ensemble(network: Callable[[Tensor], Tensor], inputs: Tensor, has_views: bool) -> Tensor:
    """Takes images (B, ..., H, W), or light fields (B, U, V, ..., H, W), whose views turn with their pixels."""
    planes = [(-2, -1), (1, 2)] if has_views else [(-2, -1)]

    def transposed(x: Tensor) -> Tensor:
        for plane in planes:
            x = x.transpose(*plane)
        return x

    total = torch.zeros(())
    for flips, transpose in product([(), (0,), (1,), (0, 1)], (False, True)):
        axes = [plane[axis] for plane in planes for axis in flips]
        flipped = inputs.flip(axes)
        outputs = transposed(network(transposed(flipped).contiguous())) if transpose else network(flipped)
        total = total + outputs.flip(axes)
    return total / PASSES


def sector_ensemble(network: Callable[[np.ndarray], np.ndarray], planes: np.ndarray) -> np.ndarray:
    """Takes the planes of `geometry.sectors`, which change places as they turn."""
    total = np.zeros((), np.float32)
    for chosen in product((False, True), repeat=len(MIRRORS)):
        mirrors = list(compress(MIRRORS, chosen))
        picture = network(reduce(mirrored_planes, mirrors, planes))
        total = total + reduce(mirrored_picture, reversed(mirrors), picture)
    return total / PASSES
