"""`Tail` in one pass: the C s^2 channels of a few pixels at a time, reduced to taps and added to the picture."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lfsr_cli.models.kernels.cpu.arrays import block, scratch
from lfsr_cli.models.kernels.cpu.checks import expect
from lfsr_cli.models.kernels.cpu.compiling import kernel
from lfsr_cli.models.kernels.cpu.matmul import (
    COLUMN_BLOCK,
    ROW_BLOCK,
    copy_rows,
    in_whole_blocks,
    made_ready,
    matmul,
    multiply,
    operand,
)
from lfsr_cli.models.kernels.cpu.threads import in_parallel
from lfsr_cli.models.kernels.cpu.vectors import load, store
from lfsr_cli.models.m2mt.config import LEAK
from lfsr_cli.models.m2mt.layers import Tail

_RUN = 8 * ROW_BLOCK


class FusedTail(nn.Module):
    def __init__(self, plain: Tail, int16: bool) -> None:
        super().__init__()
        self.scale = plain.scale
        self.expand = operand(plain.expand.weight.unflatten(0, (self.scale**2, -1)), int16=int16)
        # Reversed, a row of taps is what a sub-pixel adds to three neighbours; a fourth, zero, fills the vector.
        taps = F.pad(plain.taps.weight.flip(0).view(3, 3, -1), (0, 0, 0, 1, 0, 1))
        self.taps = operand(taps.flatten(0, 1), int16=int16)

    def forward(self, x: Tensor) -> Tensor:
        views = expect(x.contiguous().flatten(0, 1).numpy(), None, None, None, self.expand.shape[2])
        padded = np.zeros((len(views), x.shape[2] * self.scale + 2, x.shape[3] * self.scale + 3), np.float32)
        in_parallel(_tail, len(views), views, self.expand, self.taps, self.scale, padded)
        return torch.from_numpy(padded[:, 1:-1, 1:-2]).unflatten(0, x.shape[:2])


@kernel
def _tail(
    start: int, stop: int, views: np.ndarray, expand: np.ndarray, taps: np.ndarray, scale: int, padded: np.ndarray
) -> None:
    _, height, width, channels = views.shape
    pixels, hidden, sums = scratch((_RUN, channels)), scratch((_RUN, channels)), scratch((_RUN, COLUMN_BLOCK))
    spare, more_spare = scratch((_RUN, channels)), scratch((_RUN, channels))
    for view in range(start, stop):
        for y in range(height):
            for first in range(0, width, _RUN):
                count = min(_RUN, width - first)
                copy_rows(block(views[view, y], first, 0, count), pixels)
                inputs, unit = made_ready(in_whole_blocks(pixels, count), expand[0], spare)
                for sub_pixel in range(scale * scale):
                    multiply(inputs, unit, expand[sub_pixel], hidden, False, LEAK)
                    matmul(block(hidden, 0, 0, len(inputs)), taps, sums, False, 1.0, more_spare)
                    down, right = divmod(sub_pixel, scale)
                    for i in range(3):
                        for x in range(count):
                            place = (view, y * scale + down + i, (first + x) * scale + right)
                            store(padded, place, load(padded, place, 4) + load(sums, (x, 4 * i), 4))
