"""A 3x3 convolution by Winograd's F(4x4, 3x3): 36 products for 16 pixels in place of 144."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from lfsr_cli.models.kernels.cpu.checks import expect
from lfsr_cli.models.kernels.cpu.compiling import inlined, kernel
from lfsr_cli.models.kernels.cpu.matmul import ROW_BLOCK, in_whole_blocks, matmul, operand, scratch
from lfsr_cli.models.kernels.cpu.threads import in_parallel
from lfsr_cli.models.kernels.cpu.vectors import REGISTER_LANES as LANES
from lfsr_cli.models.kernels.cpu.vectors import full, load, maximum, store

_SQUARES = 4 * ROW_BLOCK  # So many are transformed together. With the weights they fill a 512 KB cache.
_FILTER_TRANSFORM = [[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]
_NOTHING = np.empty((0, 0, 0), np.float32)


class WinogradLayer:
    """Convolves (H, W, C) maps, with zero padding and a leaky ReLU. `weight` is (outputs, inputs, 3, 3)."""

    def __init__(self, weight: Tensor, bias: Tensor | None, leak: float, int16: bool) -> None:
        transform = torch.tensor(_FILTER_TRANSFORM).double() / 24
        spectra = torch.einsum("ai,ocij,bj->baoc", transform, weight.double(), transform)
        biases = spectra.new_zeros(spectra.shape[:-1])
        if bias is not None:
            biases[1, 1] = bias  # This is the one product that reaches all 16 pixels with weight 1.
        self.weights = operand(spectra.flatten(0, 1), biases.flatten(0, 1), int16)
        self.leak = leak
        self.outputs, self.inputs = weight.shape[:2]

    def __call__(self, source: np.ndarray, target: np.ndarray, residual: np.ndarray | None = None) -> np.ndarray:
        self._check(source, target, residual)
        added = _NOTHING if residual is None else residual
        in_parallel(_convolve, (len(source) + 3) // 4, source, target, self.weights, self.leak, added, _NOTHING)
        return target

    def on_this_thread(
        self, source: np.ndarray, target: np.ndarray, residual: np.ndarray | None = None, skip: np.ndarray | None = None
    ) -> np.ndarray:
        """`residual` and `skip` are added after the activation. Either may be the `target`."""
        self._check(source, target, residual, skip)
        added = (_NOTHING if part is None else part for part in (residual, skip))
        _convolve(0, (len(source) + 3) // 4, source, target, self.weights, self.leak, *added)
        return target

    def _check(self, source: np.ndarray, *outputs: np.ndarray | None) -> None:
        expect(source, None, None, self.inputs)
        for output in outputs:
            if output is not None:
                expect(output, *source.shape[:2], self.outputs)


@kernel
def _convolve(
    start: int,
    stop: int,
    source: np.ndarray,
    target: np.ndarray,
    weights: np.ndarray,
    leak: float,
    residual: np.ndarray,
    skip: np.ndarray,
) -> None:
    """Computes the rows of 4x4 squares from `start` to `stop`."""
    height, width, channels = source.shape
    spectra = scratch((38, _SQUARES, max(channels, target.shape[2])))
    border, half_done = scratch((6, 6, channels)), scratch((6, 6, LANES))
    across = (width + 3) // 4
    for first in range(start * across, stop * across, _SQUARES):
        count = min(_SQUARES, stop * across - first)
        for slot in range(count):
            row, column = divmod(first + slot, across)
            y, x, near = 4 * row - 1, 4 * column - 1, source
            if y < 0 or x < 0 or y + 6 > height or x + 6 > width:
                _copy_with_padding(source, y, x, border)
                y, x, near = 0, 0, border
            _into_spectrum(near, y, x, spectra, slot, half_done)
        # Each product lands on the one before its input, so one buffer serves both.
        for frequency in range(36):
            inputs = in_whole_blocks(spectra[frequency + 1], count)
            matmul(inputs, weights[frequency], spectra[frequency], False, 1.0, spectra[37])
        for slot in range(count):
            row, column = divmod(first + slot, across)
            _out_of_spectrum(spectra, slot, target, 4 * row, 4 * column, leak, residual, skip, half_done)


@inlined
def _copy_with_padding(source: np.ndarray, y: int, x: int, square: np.ndarray) -> None:
    height, width, channels = source.shape
    for i in range(6):
        for j in range(6):
            inside = 0 <= y + i < height and 0 <= x + j < width
            for c in range(0, channels, LANES):
                store(square, (i, j, c), load(source, (y + i, x + j, c), LANES) if inside else full(0.0, LANES))


@inlined
def _into_spectrum(source: np.ndarray, y: int, x: int, spectra: np.ndarray, slot: int, half_done: np.ndarray) -> None:
    for c in range(0, source.shape[2], LANES):
        for i in range(6):
            _store_six(half_done, 0, i, 0, _forward(_load_six(source, y + i, x, c, 0, 1)))
        for j in range(6):
            _store_six(spectra, 1 + 6 * j, slot, c, _forward(_load_six(half_done, j, 0, 0, 0, 1)))


@inlined
def _out_of_spectrum(
    spectra: np.ndarray,
    slot: int,
    target: np.ndarray,
    y: int,
    x: int,
    leak: float,
    residual: np.ndarray,
    skip: np.ndarray,
    half_done: np.ndarray,
) -> None:
    for c in range(0, target.shape[2], LANES):
        for j in range(6):
            column = _backward(_load_six(spectra, 6 * j, slot, c, 1, 0))
            for i in range(4):
                store(half_done, (i, j, 0), column[i])
        for i in range(min(4, len(target) - y)):
            row = _backward(_load_six(half_done, i, 0, 0, 0, 1))
            for j in range(4):
                if x + j < target.shape[1]:
                    place, value = (y + i, x + j, c), maximum(row[j], row[j] * leak)
                    if len(residual):
                        value += load(residual, place, LANES)
                    if len(skip):
                        value += load(skip, place, LANES)
                    store(target, place, value)


@inlined
def _load_six(array: np.ndarray, i: int, j: int, c: int, step_i: int, step_j: int) -> Any:
    return (
        load(array, (i, j, c), LANES),
        load(array, (i + step_i, j + step_j, c), LANES),
        load(array, (i + 2 * step_i, j + 2 * step_j, c), LANES),
        load(array, (i + 3 * step_i, j + 3 * step_j, c), LANES),
        load(array, (i + 4 * step_i, j + 4 * step_j, c), LANES),
        load(array, (i + 5 * step_i, j + 5 * step_j, c), LANES),
    )


@inlined
def _store_six(array: np.ndarray, i: int, j: int, c: int, values: Any) -> None:
    for step in range(6):
        store(array, (i + step, j, c), values[step])


@inlined
def _forward(d: Any) -> Any:
    even, odd = d[4] - 4.0 * d[2], d[3] - 4.0 * d[1]
    near, far = d[4] - d[2], d[3] - d[1]
    return (
        near + 4.0 * (d[0] - d[2]),
        even + odd,
        even - odd,
        near + 2.0 * far,
        near - 2.0 * far,
        d[5] - d[3] - 4.0 * far,
    )


@inlined
def _backward(m: Any) -> Any:
    sum12, gap12, sum34, gap34 = m[1] + m[2], m[1] - m[2], m[3] + m[4], m[3] - m[4]
    return m[0] + sum12 + sum34, gap12 + 2.0 * gap34, sum12 + 4.0 * sum34, gap12 + 8.0 * gap34 + m[5]
