"""`ConvStack` by Winograd's F(4x4, 3x3): 36 products for 16 pixels in place of 144.

One thread takes a view through the whole stack, so the maps between the layers stay in cache.
"""

import math
import threading
from collections.abc import Callable
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn

from lfsr_cli.models.kernels.matmul import ROW_BLOCK, copy_rows, matmul, operand, scratch
from lfsr_cli.models.kernels.threads import in_parallel
from lfsr_cli.models.kernels.vectors import REGISTER_LANES as LANES
from lfsr_cli.models.kernels.vectors import inlined, kernel, load, maximum, routine, store
from lfsr_cli.models.m2mt import LEAK, ConvStack

_SQUARES = 4 * ROW_BLOCK  # transformed together; with the weights they fill a 512 KB cache
_FILTER_TRANSFORM = [[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]


class WinogradStack(nn.Module):
    """Given a `skip`, it overwrites its input."""

    def __init__(self, plain: ConvStack) -> None:
        super().__init__()
        self.residual = plain.residual
        convs = cast(list[nn.Conv2d], plain.convs)
        filters = torch.stack([conv.weight for conv in convs]).double()
        transform = torch.tensor(_FILTER_TRANSFORM).double() / 24
        spectra = torch.einsum("ai,locij,bj->lbaoc", transform, filters, transform)
        bias = spectra.new_zeros(spectra.shape[:-1])
        for layer, conv in enumerate(convs):
            if conv.bias is not None:
                bias[layer, 1, 1] = conv.bias  # the one product that reaches all 16 pixels with weight 1
        self.weights = operand(spectra.flatten(1, 2), bias.flatten(1, 2))

    def forward(self, x: Tensor, skip: Tensor | None = None) -> Tensor:
        views = x.contiguous().flatten(0, 1).numpy()
        if skip is None:
            out, skips = _aligned(np.empty, views.shape), views[:0]
        else:
            out, skips = views, skip.contiguous().flatten(0, 1).numpy()

        def some_views(start: int, stop: int) -> None:
            _stack(start, stop, views, skips, out, self.weights, self.residual, _maps(views.shape[1:]))

        in_parallel(some_views, len(views))
        return torch.from_numpy(out).view(x.shape)


def _aligned(allocate: Callable[..., np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    """On cache lines, and from NumPy, whose huge pages are several times cheaper to touch than torch's."""
    memory = allocate(math.prod(shape) + 16, np.float32)
    return memory[-(memory.ctypes.data // 4) % 16 :][: math.prod(shape)].reshape(shape)


_kept = threading.local()


def _maps(shape: tuple[int, ...]) -> np.ndarray:
    """This thread's two views of whole squares and a border. Only the picture is written; the rest is the padding."""
    if getattr(_kept, "shape", None) != shape:
        height, width, channels = shape
        _kept.shape, _kept.maps = (
            shape,
            _aligned(np.zeros, (2, (height + 3) // 4 * 4 + 2, (width + 3) // 4 * 4 + 2, channels)),
        )
    return _kept.maps


@kernel
def _stack(
    start: int,
    stop: int,
    views: np.ndarray,
    skips: np.ndarray,
    out: np.ndarray,
    weights: np.ndarray,
    residual: bool,
    maps: np.ndarray,
) -> None:
    _, height, width, channels = views.shape
    spectra, half_done = scratch((37, _SQUARES, channels)), scratch((6, 6, LANES))
    for view in range(start, stop):
        for y in range(height):
            copy_rows(views[view, y], maps[0, y + 1, 1:])
        for layer in range(len(weights)):
            _convolve(maps[layer % 2], maps[1 - layer % 2], height, width, weights[layer], spectra, half_done)
        result = maps[len(weights) % 2]
        for y in range(height):
            for x in range(width):
                for c in range(0, channels, LANES):
                    value = load(result, (y + 1, x + 1, c), LANES)
                    if residual:
                        value += load(views, (view, y, x, c), LANES)
                    if len(skips):
                        value += load(skips, (view, y, x, c), LANES)
                    store(out, (view, y, x, c), value)


@routine
def _convolve(
    source: np.ndarray,
    target: np.ndarray,
    height: int,
    width: int,
    weights: np.ndarray,
    spectra: np.ndarray,
    half_done: np.ndarray,
) -> None:
    across = (width + 3) // 4
    squares = (height + 3) // 4 * across
    for first in range(0, squares, _SQUARES):
        count = min(_SQUARES, squares - first)
        for slot in range(count):
            row, column = divmod(first + slot, across)
            _into_spectrum(source, 4 * row, 4 * column, spectra, slot, half_done)
        # Each product lands on the one before its input, so one buffer serves both.
        rows = (count + ROW_BLOCK - 1) // ROW_BLOCK * ROW_BLOCK
        for frequency in range(36):
            matmul(spectra[frequency + 1, :rows], weights[frequency], spectra[frequency], False, 1.0)
        for slot in range(count):
            row, column = divmod(first + slot, across)
            _out_of_spectrum(spectra, slot, target, 4 * row, 4 * column, height, width, half_done)


@inlined
def _into_spectrum(source: np.ndarray, y: int, x: int, spectra: np.ndarray, slot: int, half_done: np.ndarray) -> None:
    for c in range(0, source.shape[2], LANES):
        for i in range(6):
            _store_six(half_done, 0, i, 0, _forward(_load_six(source, y + i, x, c, 0, 1)))
        for j in range(6):
            _store_six(spectra, 1 + 6 * j, slot, c, _forward(_load_six(half_done, j, 0, 0, 0, 1)))


@inlined
def _out_of_spectrum(
    spectra: np.ndarray, slot: int, target: np.ndarray, y: int, x: int, height: int, width: int, half_done: np.ndarray
) -> None:
    for c in range(0, target.shape[2], LANES):
        for j in range(6):
            column = _backward(_load_six(spectra, 6 * j, slot, c, 1, 0))
            for i in range(4):
                store(half_done, (i, j, 0), column[i])
        for i in range(min(4, height - y)):
            row = _backward(_load_six(half_done, i, 0, 0, 0, 1))
            for j in range(4):
                if x + j < width:
                    store(target, (y + i + 1, x + j + 1, c), maximum(row[j], row[j] * LEAK))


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
