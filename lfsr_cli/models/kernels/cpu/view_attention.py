"""Attention over the views of one pixel, and its gradients. A vector holds one channel of all eight heads.

Five queries meet two keys at a time, which is enough independent sums to keep the multipliers busy. Their scores are
laid out as (view, query, head).
"""

import math
from typing import Any

import numpy as np

from lfsr_cli.models.kernels.cpu.arrays import scratch
from lfsr_cli.models.kernels.cpu.checks import expect
from lfsr_cli.models.kernels.cpu.compiling import inlined, kernel, routine
from lfsr_cli.models.kernels.cpu.matmul import ROW_BLOCK
from lfsr_cli.models.kernels.cpu.threads import in_parallel
from lfsr_cli.models.kernels.cpu.vectors import element, exp2, full, load, load_down, maximum, store, store_down
from lfsr_cli.models.m2mt.config import HEADS

_SCORES = ROW_BLOCK * HEADS
_LN_2 = math.log(2)


@routine
def attend(query_key: np.ndarray, values: np.ndarray, scores: np.ndarray, out: np.ndarray) -> None:
    """Each row of `query_key` is a view's query, scaled for a softmax in base 2, and then its key."""
    channels = values.shape[1]
    for i in range(0, len(out), ROW_BLOCK):
        _match(query_key, i, query_key, channels, scores)
        _mix(scores, _exponentiate(scores), values, 0, out, i)


def attention(query: np.ndarray, key: np.ndarray, value: np.ndarray, gradient: np.ndarray, out: np.ndarray) -> None:
    """Takes (B, views, pixels, C) in the plain network's order of channels. `out` has one more axis in front.

    If that holds one array, it gets the result. If three, they get the inputs' gradients for the result's `gradient`.
    """
    for array in (query, key, value, gradient):
        expect(array, *query.shape)
    expect(out, 1 if len(out) == 1 else 3, *query.shape)
    in_parallel(_attention, len(query) * query.shape[2], query, key, value, gradient, out)


@kernel
def _attention(
    start: int, stop: int, query: np.ndarray, key: np.ndarray, value: np.ndarray, gradient: np.ndarray, out: np.ndarray
) -> None:
    _, views, pixels, channels = query.shape
    rows = (views + ROW_BLOCK - 1) // ROW_BLOCK * ROW_BLOCK
    gain = np.float32(1 / (_LN_2 * math.sqrt(channels / HEADS)))
    query_key, values, given = scratch((rows, 2 * channels)), scratch((rows, channels)), scratch((rows, channels))
    results, scores = scratch((3, rows, channels)), scratch((2, views, ROW_BLOCK, HEADS))
    for task in range(start, stop):
        index, pixel = divmod(task, pixels)
        _fetch(query[index], pixel, gain, query_key, 0)
        _fetch(key[index], pixel, np.float32(1), query_key, channels)
        _fetch(value[index], pixel, np.float32(1), values, 0)
        if len(out) == 1:
            attend(query_key, values, scores[0], results[0])
            _deliver(results[0], np.float32(1), out[0, index], pixel)
        else:
            _fetch(gradient[index], pixel, np.float32(1), given, 0)
            _gradients(query_key, values, given, scores[0], scores[1], results)
            _deliver(results[0], np.float32(gain * _LN_2), out[0, index], pixel)
            _deliver(results[1], np.float32(_LN_2), out[1, index], pixel)
            _deliver(results[2], np.float32(1), out[2, index], pixel)


@routine
def _gradients(
    query_key: np.ndarray,
    values: np.ndarray,
    given: np.ndarray,
    weights: np.ndarray,
    slopes: np.ndarray,
    out: np.ndarray,
) -> None:
    channels = values.shape[1]
    for i in range(0, len(given), ROW_BLOCK):
        _match(query_key, i, query_key, channels, weights)
        share = _exponentiate(weights)
        _match(given, i, values, 0, slopes)
        mean = full(0.0, _SCORES)
        for j in range(len(weights)):
            store(weights, (j, 0, 0), load(weights, (j, 0, 0), _SCORES) * share)
            mean += load(weights, (j, 0, 0), _SCORES) * load(slopes, (j, 0, 0), _SCORES)
        for j in range(len(weights)):
            store(slopes, (j, 0, 0), load(weights, (j, 0, 0), _SCORES) * (load(slopes, (j, 0, 0), _SCORES) - mean))
        _mix(slopes, full(1.0, _SCORES), query_key, channels, out[0], i)
        _spread(slopes, query_key, i, out[1])
        _spread(weights, given, i, out[2])


@inlined
def _match(left: np.ndarray, i: int, right: np.ndarray, offset: int, scores: np.ndarray) -> None:
    """Multiplies five rows of `left` with every row of `right` from the column `offset` on, head by head."""
    for j in range(0, len(scores), 2):
        following = min(j + 1, len(scores) - 1)
        first = second = full(0.0, _SCORES)
        for c in range(0, right.shape[1] - offset, HEADS):
            five = load_down(left, (i, c), _SCORES)
            first += five * load(right, (j, offset + c), HEADS)
            second += five * load(right, (following, offset + c), HEADS)
        store(scores, (j, 0, 0), first)
        store(scores, (following, 0, 0), second)


@inlined
def _mix(scores: np.ndarray, gain: Any, rows: np.ndarray, offset: int, out: np.ndarray, i: int) -> None:
    """Makes five rows of `out`, each a weighted sum of all the `rows` from the column `offset` on."""
    for c in range(0, out.shape[1], 2 * HEADS):
        first = second = full(0.0, _SCORES)
        for j in range(len(scores)):
            weights = load(scores, (j, 0, 0), _SCORES)
            first += weights * load(rows, (j, offset + c), HEADS)
            second += weights * load(rows, (j, offset + c + HEADS), HEADS)
        store_down(out, (i, c), first * gain)
        store_down(out, (i, c + HEADS), second * gain)


@inlined
def _spread(scores: np.ndarray, rows: np.ndarray, i: int, out: np.ndarray) -> None:
    """Adds a weighted sum of five `rows` to every row of `out`, which the first five start afresh."""
    for c in range(0, out.shape[1], HEADS):
        for j in range(len(scores)):
            total = load(out, (j, c), HEADS) if i else full(0.0, HEADS)
            for step in range(ROW_BLOCK):
                total += load(scores, (j, step, 0), HEADS) * load(rows, (i + step, c), HEADS)
            store(out, (j, c), total)


@routine
def _fetch(source: np.ndarray, pixel: int, gain: np.float32, rows: np.ndarray, offset: int) -> None:
    depth = source.shape[2] // HEADS
    for view in range(len(source)):
        for c in range(depth):
            for head in range(HEADS):
                place = np.uintp(offset + c * HEADS + head)  # Numba tests a signed index for being negative.
                rows[view, place] = gain * element(source, (view, pixel, head * depth + c))


@routine
def _deliver(rows: np.ndarray, gain: np.float32, target: np.ndarray, pixel: int) -> None:
    depth = target.shape[2] // HEADS
    for view in range(len(target)):
        for c in range(depth):
            for head in range(HEADS):
                target[view, np.uintp(pixel), np.uintp(head * depth + c)] = gain * element(
                    rows, (view, c * HEADS + head)
                )


@inlined
def _exponentiate(scores: np.ndarray) -> Any:
    """Takes a softmax in base 2 along the first axis, but for its last step. It gives the factor that is left."""
    top = load(scores, (0, 0, 0), _SCORES)
    for j in range(1, len(scores)):
        top = maximum(top, load(scores, (j, 0, 0), _SCORES))
    summed = full(0.0, _SCORES)
    for j in range(len(scores)):
        weight = exp2(load(scores, (j, 0, 0), _SCORES) - top)
        store(scores, (j, 0, 0), weight)
        summed += weight
    return 1.0 / summed
