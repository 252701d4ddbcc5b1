"""A linear layer over pieces of neighbouring pixels and of several maps: any convolution, with nothing joined first."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor

from lfsr_cli.models.kernels.cpu.arrays import block, scratch
from lfsr_cli.models.kernels.cpu.checks import expect
from lfsr_cli.models.kernels.cpu.compiling import kernel, routine
from lfsr_cli.models.kernels.cpu.matmul import (
    COLUMN_BLOCK,
    ROW_BLOCK,
    copy_rows,
    in_whole_blocks,
    matmul,
    operand,
)
from lfsr_cli.models.kernels.cpu.threads import in_parallel
from lfsr_cli.models.kernels.cpu.vectors import full, load, store

_RUN = 4 * ROW_BLOCK
Tap = tuple[int, int, int, int]
"""Holds the index of a map, the steps down and right from the pixel, and the first channel of the piece."""


class DirectLayer:
    """`weight` is (outputs, taps, channels of a piece)."""

    def __init__(self, taps: Sequence[Tap], weight: Tensor, bias: Tensor | None, leak: float, int16: bool) -> None:
        self.taps = np.array(taps)
        self.piece = weight.shape[2]
        self.leak = leak
        self.weights = operand(weight.flatten(1), bias, int16)

    def __call__(self, maps: np.ndarray, out: np.ndarray) -> np.ndarray:
        """Computes from (maps, H, W, C), which counts as zero outside, into (H, W, outputs)."""
        expect(out, *expect(maps, None, None, None, None).shape[1:3], self.weights.shape[1])
        last_map, _, _, last_channel = self.taps.max(0)
        if last_map >= len(maps) or last_channel + self.piece > maps.shape[3]:
            raise ValueError(f"this layer reads map {last_map} and channel {last_channel}, past {maps.shape}")
        in_parallel(_apply, len(out), maps, self.taps, self.piece, self.weights, self.leak, out)
        return out


@kernel
def _apply(
    start: int,
    stop: int,
    maps: np.ndarray,
    taps: np.ndarray,
    piece: int,
    weights: np.ndarray,
    leak: float,
    out: np.ndarray,
) -> None:
    depth = len(taps) * piece
    inputs, spare, outputs = scratch((_RUN, depth)), scratch((_RUN, depth // 2)), scratch((_RUN, out.shape[2]))
    for y in range(start, stop):
        row = out[y]
        for first in range(0, len(row), _RUN):
            count = min(_RUN, len(row) - first)
            _gather(maps, taps, piece, y, first, count, inputs)
            target = block(row, first, 0, count)
            is_whole = count % ROW_BLOCK == 0
            matmul(in_whole_blocks(inputs, count), weights, target if is_whole else outputs, False, leak, spare)
            if not is_whole:
                copy_rows(outputs, target)


@routine
def _gather(maps: np.ndarray, taps: np.ndarray, piece: int, y: int, first: int, count: int, out: np.ndarray) -> None:
    """Lays the pieces of `count` pixels side by side."""
    _, height, width, _ = maps.shape
    for tap in range(len(taps)):
        source, row, left, channel = taps[tap, 0], y + taps[tap, 1], first + taps[tap, 2], taps[tap, 3]
        is_row = 0 <= row < height
        for c in range(0, piece, COLUMN_BLOCK):
            if is_row and left >= 0 and left + _RUN <= width:  # This is the usual case, and LLVM unrolls it.
                for x in range(_RUN):
                    store(out, (x, tap * piece + c), load(maps, (source, row, left + x, channel + c), COLUMN_BLOCK))
                continue
            for x in range(count):
                inside, place = is_row and 0 <= left + x < width, (source, row, left + x, channel + c)
                store(out, (x, tap * piece + c), load(maps, place, COLUMN_BLOCK) if inside else full(0.0, COLUMN_BLOCK))
