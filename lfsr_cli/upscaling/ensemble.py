"""The papers' self-ensemble: the mean over the eight flips and transposes."""

from collections.abc import Callable
from itertools import product

import torch
from torch import Tensor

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
