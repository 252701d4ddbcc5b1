"""The small matrix product inside every kernel, on operands that stay in cache."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from lfsr_cli.models.kernels.cpu.arrays import block
from lfsr_cli.models.kernels.cpu.compiling import compiled_once, inlined, kernel, routine
from lfsr_cli.models.kernels.cpu.int16_pairs import add_pair_products, as_floats, holds_pairs, paired
from lfsr_cli.models.kernels.cpu.vectors import (
    HAS_AVX512,
    element,
    full,
    largest,
    load,
    load_down,
    maximum,
    size_or_more,
    store,
    store_down,
)

ROW_BLOCK = 5
"""Rows come in multiples of this."""
COLUMN_BLOCK = 16
"""Columns come in multiples of this."""
_WIDE_BLOCK = 48 if HAS_AVX512 else COLUMN_BLOCK  # Five rows of it fill the registers.
_HALF_BLOCK = COLUMN_BLOCK // 2  # An input is paired with the one this far on, so that no lanes change places.
_FIVE_ROWS = ROW_BLOCK * _HALF_BLOCK
_LARGEST_INPUT = 2**14 - 1
_LARGEST_WEIGHT = 2**15 - 1
_LARGEST_WEIGHT_SUM = 2**17 - 2**11  # With this, no sum passes 2^31, even with the rounding.


@inlined
def matmul(
    left: np.ndarray, right: np.ndarray, out: np.ndarray, accumulate: bool, leak: float, spare: np.ndarray
) -> None:
    """out = leaky_relu(left @ weights + bias, leak), with the old `out` added first if `accumulate`.

    `right` is an `operand`, and says how many columns of the others count. A `leak` of 1 means no activation.
    `spare` is scratch of at least half the size of `left`.
    """
    inputs, unit = made_ready(left, right, spare)
    multiply(inputs, unit, right, out, accumulate, leak)


@inlined
def made_ready(left: np.ndarray, right: np.ndarray, spare: np.ndarray) -> tuple[np.ndarray, np.float32]:
    """Gives `left` as `multiply` takes it for any operand like `right`, and what a value of 1 there stands for."""
    if holds_pairs(right):
        return block(spare, 0, 0, len(left)), _round_to_pairs(left, 2 * (len(right) - 2), spare)
    return block(left, 0, 0, len(left)), np.float32(1)


@routine
def multiply(
    left: np.ndarray, unit: np.float32, right: np.ndarray, out: np.ndarray, accumulate: bool, leak: float
) -> None:
    compiled_once()
    columns = right.shape[1]
    wide = columns - columns % _WIDE_BLOCK
    for column in range(0, wide, _WIDE_BLOCK):
        _panel(left, right, out, column, full(unit, _WIDE_BLOCK), accumulate, leak)
    if _WIDE_BLOCK != COLUMN_BLOCK:
        for column in range(wide, columns, COLUMN_BLOCK):
            _panel(left, right, out, column, full(unit, COLUMN_BLOCK), accumulate, leak)


@routine
def _round_to_pairs(left: np.ndarray, depth: int, out: np.ndarray) -> np.float32:
    """Scales them so that the largest input fills the range. Gives what one step then stands for."""
    compiled_once()
    top = full(1e-20, _FIVE_ROWS)
    for row in range(0, len(left), ROW_BLOCK):
        for c in range(0, depth, _HALF_BLOCK):
            top = size_or_more(load_down(left, (row, c), _FIVE_ROWS), top)
    gain = np.float32(_LARGEST_INPUT) / largest(top)
    for row in range(0, len(left), ROW_BLOCK):
        for c in range(0, depth // 2, _HALF_BLOCK):
            first = load_down(left, (row, 2 * c), _FIVE_ROWS)
            second = load_down(left, (row, 2 * c + _HALF_BLOCK), _FIVE_ROWS)
            store_down(out, (row, c), paired(first * gain, second * gain))
    return np.float32(1) / gain


@inlined
def _panel(
    left: np.ndarray, right: np.ndarray, out: np.ndarray, column: int, unit: Any, accumulate: bool, leak: float
) -> None:
    depth = len(right) - 2
    for row in range(0, len(left), ROW_BLOCK):
        start = full(0.0, unit.lanes) if holds_pairs(right) else load(right, (depth + 1, column), unit.lanes)
        sum0 = sum1 = sum2 = sum3 = sum4 = start
        for k in range(depth):
            weights = load(right, (k, column), unit.lanes)
            sum0 = _add_product(right, sum0, element(left, (row, k)), weights)
            sum1 = _add_product(right, sum1, element(left, (row + 1, k)), weights)
            sum2 = _add_product(right, sum2, element(left, (row + 2, k)), weights)
            sum3 = _add_product(right, sum3, element(left, (row + 3, k)), weights)
            sum4 = _add_product(right, sum4, element(left, (row + 4, k)), weights)
        if holds_pairs(right):
            step, bias = unit * load(right, (depth, column), unit.lanes), load(right, (depth + 1, column), unit.lanes)
            sum0, sum1, sum2 = as_floats(sum0, step) + bias, as_floats(sum1, step) + bias, as_floats(sum2, step) + bias
            sum3, sum4 = as_floats(sum3, step) + bias, as_floats(sum4, step) + bias
        _finish(out, (row, column), sum0, accumulate, leak)
        _finish(out, (row + 1, column), sum1, accumulate, leak)
        _finish(out, (row + 2, column), sum2, accumulate, leak)
        _finish(out, (row + 3, column), sum3, accumulate, leak)
        _finish(out, (row + 4, column), sum4, accumulate, leak)


@inlined
def _add_product(right: np.ndarray, sums: Any, value: float, weights: Any) -> Any:
    return add_pair_products(sums, value, weights) if holds_pairs(right) else sums + value * weights


@inlined
def _finish(out: np.ndarray, index: tuple[int, int], value: Any, accumulate: bool, leak: float) -> None:
    if accumulate:
        value += load(out, index, value.lanes)
    store(out, index, value if leak == 1 else maximum(value, value * leak))


def operand(weight: Tensor, bias: Tensor | None = None, int16: bool = False) -> np.ndarray:
    """Lays out linear layers (..., outputs, inputs) as `matmul` takes them on the right: (..., rows + 2, outputs).

    The rows are the weights, as float32 or in pairs of int16. Then come what a step of int16 stands for, and the bias.
    """
    outputs, inputs = weight.shape[-2:]
    # Torch's own memory is aligned to cache lines.
    floats = torch.zeros(*weight.shape[:-2], inputs + 2, outputs)
    floats[..., :inputs, :] = weight.mT
    floats[..., -1, :] = 0 if bias is None else bias
    if not int16:
        return floats.numpy()
    pairs = torch.empty(*weight.shape[:-2], inputs // 2 + 2, outputs, dtype=torch.int32).numpy()
    _convert_each(floats.numpy().reshape(-1, inputs + 2, outputs), pairs.reshape(-1, inputs // 2 + 2, outputs))
    return pairs


@kernel
def _convert_each(floats: np.ndarray, pairs: np.ndarray) -> None:
    for index in range(len(floats)):
        convert_operand(floats[index], pairs[index])


@routine
def convert_operand(floats: np.ndarray, out: np.ndarray) -> None:
    """Copies an operand of float32 into one of either precision. Each column is scaled so that no sum overflows."""
    if not holds_pairs(out):
        copy_rows(floats, out)
        return
    depth = len(floats) - 2
    for column in range(0, floats.shape[1], COLUMN_BLOCK):
        top = summed = zero = full(0.0, COLUMN_BLOCK)
        for k in range(depth):
            size = size_or_more(load(floats, (k, column), COLUMN_BLOCK), zero)
            top, summed = maximum(size, top), summed + size
        step = maximum(maximum(summed / _LARGEST_WEIGHT_SUM, top / _LARGEST_WEIGHT), 1e-30)
        gain = 1.0 / step
        for k in range(depth // 2):
            first = k + k // _HALF_BLOCK * _HALF_BLOCK
            low = load(floats, (first, column), COLUMN_BLOCK)
            high = load(floats, (first + _HALF_BLOCK, column), COLUMN_BLOCK)
            store(out, (k, column), paired(low * gain, high * gain))
        store(out, (depth // 2, column), step)
        store(out, (depth // 2 + 1, column), load(floats, (depth + 1, column), COLUMN_BLOCK))


@routine
def copy_rows(source: np.ndarray, target: np.ndarray) -> None:
    """Copies as many rows as both have. NumPy's assignment compiles slowly and runs slowly in Numba."""
    for row in range(min(len(source), len(target))):
        for column in range(0, source.shape[1], COLUMN_BLOCK):
            store(target, (row, column), load(source, (row, column), COLUMN_BLOCK))


@inlined
def in_whole_blocks(matrix: np.ndarray, count: int) -> np.ndarray:
    """Gives the first `count` rows and enough zero ones for `matmul`. Anything else would set the scale of int16."""
    rows = (count + ROW_BLOCK - 1) // ROW_BLOCK * ROW_BLOCK
    for row in range(count, rows):
        for column in range(0, matrix.shape[1], COLUMN_BLOCK):
            store(matrix, (row, column), full(0.0, COLUMN_BLOCK))
    return block(matrix, 0, 0, rows)
