"""A 3x3 convolution by Winograd's F(4x4, 3x3): 36 products for 16 pixels in place of 144."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from lfsr_cli.models.kernels.cpu.arrays import as_matrix, block, scratch
from lfsr_cli.models.kernels.cpu.checks import expect
from lfsr_cli.models.kernels.cpu.compiling import inlined, kernel, routine
from lfsr_cli.models.kernels.cpu.matmul import ROW_BLOCK, in_whole_blocks, matmul, operand
from lfsr_cli.models.kernels.cpu.threads import in_parallel
from lfsr_cli.models.kernels.cpu.vectors import REGISTER_LANES as LANES
from lfsr_cli.models.kernels.cpu.vectors import full, load, maximum, store

_SQUARES = 4 * ROW_BLOCK  # So many are transformed together. With the weights they fill a 512 KB cache.
_ALONG_ONE_AXIS = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
_FILTER_TRANSFORM = np.einsum("ai,bj->baij", _ALONG_ONE_AXIS, _ALONG_ONE_AXIS).reshape(36, 9)
_BIASED_FREQUENCY = 7  # This is the one product that reaches all 16 pixels with weight 1.
_SQUARES_FOR_GRADIENT = 256
_NOTHING = np.empty((0, 0, 0, 0), np.float32)


class WinogradLayer:
    """Convolves (N, H, W, C) maps, with zero padding and a leaky ReLU. `weight` is (outputs, inputs, 3, 3)."""

    def __init__(self, weight: Tensor, bias: Tensor | None, leak: float, int16: bool) -> None:
        transform = torch.tensor(_FILTER_TRANSFORM, dtype=torch.float32)
        spectra = (transform @ weight.float().permute(2, 3, 1, 0).reshape(9, -1)).view(36, -1, len(weight)).mT
        biases = spectra.new_zeros(spectra.shape[:-1])
        if bias is not None:
            biases[_BIASED_FREQUENCY] = bias
        self.weights = operand(spectra, biases, int16)
        self.leak = leak
        self.outputs, self.inputs = weight.shape[:2]

    def __call__(self, source: np.ndarray, target: np.ndarray, residual: np.ndarray | None = None) -> np.ndarray:
        in_parallel(_convolve, *self._work(source, target, residual, None))
        return target

    def on_this_thread(
        self, source: np.ndarray, target: np.ndarray, residual: np.ndarray | None = None, skip: np.ndarray | None = None
    ) -> np.ndarray:
        """`residual` and `skip` are added after the activation. Either may be the `target`."""
        _convolve(0, *self._work(source, target, residual, skip))
        return target

    def _work(self, source: np.ndarray, target: np.ndarray, *added: np.ndarray | None) -> tuple[Any, ...]:
        """Gives the number of groups of squares, and then the kernel's other arguments."""
        shape = *expect(source, None, None, None, self.inputs).shape[:3], self.outputs
        checked = (_NOTHING if part is None else expect(part, *shape) for part in added)
        groups = math.ceil(_squares_in(source) / _SQUARES)
        return groups, source, expect(target, *shape), self.weights, self.leak, *checked


def filter_gradient(sources: np.ndarray, gradients: np.ndarray) -> Tensor:
    """Gives that of the weights (outputs, inputs, 3, 3), from maps (N, H, W, C) and the gradients of their results."""
    count, height, width, inputs = expect(sources, None, None, None, None).shape
    outputs = expect(gradients, count, height, width, None).shape[3]
    squares = _squares_in(sources)
    left, right = (torch.empty(_SQUARES_FOR_GRADIENT, 37, channels) for channels in (outputs, inputs))
    sums = torch.zeros(36, outputs, inputs)
    for first in range(0, squares, _SQUARES_FOR_GRADIENT):
        taken = min(_SQUARES_FOR_GRADIENT, squares - first)
        in_parallel(_both_into_spectra, taken, first, sources, gradients, right.numpy(), left.numpy())
        sums.baddbmm_(left[:taken, 1:].permute(1, 2, 0), right[:taken, 1:].transpose(0, 1))
    return (sums.flatten(1).T @ sums.new_tensor(_FILTER_TRANSFORM)).view(outputs, inputs, 3, 3)


@kernel
def _both_into_spectra(
    start: int, stop: int, first: int, sources: np.ndarray, gradients: np.ndarray, right: np.ndarray, left: np.ndarray
) -> None:
    """Takes the squares from `first` on, counted through all the maps."""
    _, height, width, channels = sources.shape
    border, edge = scratch((6, 6, channels)), scratch((6, 6, gradients.shape[3]))
    half_done = scratch((6, 6, channels))
    for slot in range(start, stop):
        index, y, x = _place_of(first + slot, sources)
        _into_spectrum(sources[index], y - 1, x - 1, right, slot, border, half_done)
        gradient = gradients[index]
        if y + 4 > height or x + 4 > width:
            _copy_with_padding(gradient, y, x, edge)
            y, x, gradient = 0, 0, edge
        for c in range(0, gradient.shape[2], LANES):
            for i in range(4):
                _store_six(half_done, 0, i, 0, 1, 0, _backward_transposed(gradient, y + i, x, c))
            for j in range(6):
                _store_six(left, slot, 1 + 6 * j, c, 0, 1, _backward_transposed(half_done, j, 0, 0))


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
    """Computes the groups of 4x4 squares from `start` to `stop`, counted through all the maps."""
    channels = source.shape[3]
    widest = max(channels, target.shape[3])
    spectra, spare = scratch((_SQUARES, 37, widest)), scratch((_SQUARES, channels // 2))
    border, half_done = scratch((6, 6, channels)), scratch((6, 6, widest))
    by_square = as_matrix(spectra)
    for first in range(start * _SQUARES, stop * _SQUARES, _SQUARES):
        count = min(_SQUARES, _squares_in(source) - first)
        for slot in range(count):
            index, y, x = _place_of(first + slot, source)
            _into_spectrum(source[index], y - 1, x - 1, spectra, slot, border, half_done)
        rows = len(in_whole_blocks(by_square, count))
        # Each product lands on the one before its input, so one buffer serves both.
        for frequency in range(36):
            inputs = block(by_square, 0, (frequency + 1) * widest, rows)
            matmul(inputs, weights[frequency], block(by_square, 0, frequency * widest, rows), False, 1.0, spare)
        for slot in range(count):
            _out_of_spectrum(spectra, slot, target, _place_of(first + slot, source), leak, residual, skip, half_done)


@inlined
def _squares_in(maps: np.ndarray) -> int:
    return len(maps) * ((maps.shape[1] + 3) >> 2) * ((maps.shape[2] + 3) >> 2)


@inlined
def _place_of(square: int, maps: np.ndarray) -> tuple[int, int, int]:
    """Gives its map, and its top left pixel there."""
    down, across = (maps.shape[1] + 3) >> 2, (maps.shape[2] + 3) >> 2
    row = square // across
    index = row // down
    return index, 4 * (row - index * down), 4 * (square - row * across)


@routine
def _copy_with_padding(source: np.ndarray, y: int, x: int, square: np.ndarray) -> None:
    height, width, channels = source.shape
    for pixel in range(36):
        i, j = pixel // 6, pixel % 6
        inside = 0 <= y + i < height and 0 <= x + j < width
        for c in range(0, channels, LANES):
            store(square, (i, j, c), load(source, (y + i, x + j, c), LANES) if inside else full(0.0, LANES))


@inlined
def _into_spectrum(
    source: np.ndarray, y: int, x: int, spectra: np.ndarray, slot: int, border: np.ndarray, half_done: np.ndarray
) -> None:
    if y < 0 or x < 0 or y + 6 > len(source) or x + 6 > source.shape[1]:
        _copy_with_padding(source, y, x, border)
        y, x, source = 0, 0, border
    # A row is read whole, since the rows of a wide map may all fall on the same lines of the cache.
    for i in range(6):
        for c in range(0, source.shape[2], LANES):
            _store_six(half_done, 0, i, c, 1, 0, _forward(_load_six(source, y + i, x, c)))
    for j in range(6):
        for c in range(0, source.shape[2], LANES):
            _store_six(spectra, slot, 1 + 6 * j, c, 0, 1, _forward(_load_six(half_done, j, 0, c)))


@inlined
def _out_of_spectrum(
    spectra: np.ndarray,
    slot: int,
    target: np.ndarray,
    corner: tuple[int, int, int],
    leak: float,
    residual: np.ndarray,
    skip: np.ndarray,
    half_done: np.ndarray,
) -> None:
    index, y, x = corner
    for j in range(6):
        for c in range(0, target.shape[3], LANES):
            column = _backward(_load_six(spectra, slot, 6 * j, c))
            for i in range(4):
                store(half_done, (i, j, c), column[i])
    for i in range(min(4, target.shape[1] - y)):
        for c in range(0, target.shape[3], LANES):
            row = _backward(_load_six(half_done, i, 0, c))
            for j in range(4):
                if x + j < target.shape[2]:
                    place, value = (index, y + i, x + j, c), maximum(row[j], row[j] * leak)
                    if len(residual):
                        value += load(residual, place, LANES)
                    if len(skip):
                        value += load(skip, place, LANES)
                    store(target, place, value)


@inlined
def _load_six(array: np.ndarray, i: int, j: int, c: int) -> Any:
    return (
        load(array, (i, j, c), LANES),
        load(array, (i, j + 1, c), LANES),
        load(array, (i, j + 2, c), LANES),
        load(array, (i, j + 3, c), LANES),
        load(array, (i, j + 4, c), LANES),
        load(array, (i, j + 5, c), LANES),
    )


@inlined
def _store_six(array: np.ndarray, i: int, j: int, c: int, step_i: int, step_j: int, values: Any) -> None:
    for step in range(6):
        store(array, (i + step * step_i, j + step * step_j, c), values[step])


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


@inlined
def _backward_transposed(array: np.ndarray, i: int, j: int, c: int) -> Any:
    """Spreads the gradients of four outputs in a row over the six products that made them."""
    g0, g1 = load(array, (i, j, c), LANES), load(array, (i, j + 1, c), LANES)
    g2, g3 = load(array, (i, j + 2, c), LANES), load(array, (i, j + 3, c), LANES)
    even, odd, far_even, far_odd = g0 + g2, g1 + g3, g0 + 4.0 * g2, 2.0 * g1 + 8.0 * g3
    return g0, even + odd, even - odd, far_even + far_odd, far_even - far_odd, g3
