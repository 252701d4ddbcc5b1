"""The small matrix product inside every kernel, on operands that stay in cache."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from lfsr_cli.models.kernels.vectors import HAS_AVX512, element, full, inlined, load, maximum, routine, store

ROW_BLOCK = 5
"""Rows come in multiples of this."""
COLUMN_BLOCK = 16
"""Columns come in multiples of this."""
_WIDE_BLOCK = 48 if HAS_AVX512 else COLUMN_BLOCK  # five rows of it fill the registers


@routine
def matmul(left: np.ndarray, right: np.ndarray, out: np.ndarray, accumulate: bool, leak: float) -> None:
    """out = leaky_relu(left @ right[:-1] + right[-1], leak), with the old `out` added first if `accumulate`.

    The last row of `right` is the bias. A `leak` of 1 means no activation.
    """
    columns = right.shape[1]
    wide = columns - columns % _WIDE_BLOCK
    for column in range(0, wide, _WIDE_BLOCK):
        _panel(left, right, out, column, full(0.0, _WIDE_BLOCK), accumulate, leak)
    if _WIDE_BLOCK != COLUMN_BLOCK:
        for column in range(wide, columns, COLUMN_BLOCK):
            _panel(left, right, out, column, full(0.0, COLUMN_BLOCK), accumulate, leak)


@inlined
def _panel(
    left: np.ndarray, right: np.ndarray, out: np.ndarray, column: int, zero: Any, accumulate: bool, leak: float
) -> None:
    depth = len(right) - 1
    for row in range(0, len(left), ROW_BLOCK):
        sum0 = sum1 = sum2 = sum3 = sum4 = load(right, (depth, column), zero.lanes)
        for k in range(depth):
            weights = load(right, (k, column), zero.lanes)
            sum0 += element(left, (row, k)) * weights
            sum1 += element(left, (row + 1, k)) * weights
            sum2 += element(left, (row + 2, k)) * weights
            sum3 += element(left, (row + 3, k)) * weights
            sum4 += element(left, (row + 4, k)) * weights
        _finish(out, (row, column), sum0, accumulate, leak)
        _finish(out, (row + 1, column), sum1, accumulate, leak)
        _finish(out, (row + 2, column), sum2, accumulate, leak)
        _finish(out, (row + 3, column), sum3, accumulate, leak)
        _finish(out, (row + 4, column), sum4, accumulate, leak)


@inlined
def _finish(out: np.ndarray, index: tuple[int, int], value: Any, accumulate: bool, leak: float) -> None:
    if accumulate:
        value += load(out, index, value.lanes)
    store(out, index, value if leak == 1 else maximum(value, value * leak))


def operand(weight: Tensor, bias: Tensor | None = None) -> np.ndarray:
    """Linear layers (..., outputs, inputs) as `matmul` takes them on the right: (..., inputs + 1, outputs)."""
    bias = weight.new_zeros(weight.shape[:-1]) if bias is None else bias
    matrix = torch.cat([weight.mT, bias[..., None, :]], -2)
    # A copy in torch's own memory, which is aligned to cache lines.
    return torch.empty(matrix.shape, dtype=torch.float32).copy_(matrix).numpy()


@routine
def scratch(shape: tuple[int, ...]) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = 1
    for side in shape:
        size *= side
    memory = np.zeros(size + 16, np.float32)
    start = -(np.intp(memory.ctypes.data) // 4) % 16
    return memory[start : start + size].reshape(shape)


@routine
def copy_rows(source: np.ndarray, target: np.ndarray) -> None:
    """As many rows as both have; NumPy's assignment compiles slowly and runs slowly in Numba."""
    for row in range(min(len(source), len(target))):
        for column in range(0, source.shape[1], COLUMN_BLOCK):
            store(target, (row, column), load(source, (row, column), COLUMN_BLOCK))
