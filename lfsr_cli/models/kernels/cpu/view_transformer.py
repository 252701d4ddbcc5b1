"""`ViewTransformer` in one pass: a pixel's views stay in cache from the first linear layer to the last.

In the attention, a vector holds one channel of all eight heads.
"""

import numpy as np
from torch import Tensor, nn

from lfsr_cli.models.kernels.cpu.checks import expect
from lfsr_cli.models.kernels.cpu.compiling import kernel, routine
from lfsr_cli.models.kernels.cpu.matmul import ROW_BLOCK, copy_rows, in_whole_blocks, matmul, operand, scratch
from lfsr_cli.models.kernels.cpu.norm import normalise
from lfsr_cli.models.kernels.cpu.threads import in_parallel
from lfsr_cli.models.kernels.cpu.vectors import exp2, full, load, maximum, store
from lfsr_cli.models.kernels.folding import transformer_layers
from lfsr_cli.models.m2mt.config import HEADS
from lfsr_cli.models.m2mt.layers import ViewTransformer

_RUN = 16  # So many pixels are fetched from each view at once.


class FusedViewTransformer(nn.Module):
    """Overwrites its input."""

    def __init__(self, plain: ViewTransformer, int16: bool) -> None:
        super().__init__()
        self.epsilon = plain.attention_norm.eps
        self.weights = tuple(operand(*layer, int16) for layer in transformer_layers(plain))

    def forward(self, x: Tensor) -> Tensor:
        x = x.contiguous()
        expect(x.numpy(), None, None, None, None, self.weights[0].shape[1])
        for views in x.flatten(2, 3).numpy():
            in_parallel(_transform, views.shape[1], views, self.weights, self.epsilon)
        return x


@kernel
def _transform(start: int, stop: int, x: np.ndarray, weights: tuple[np.ndarray, ...], epsilon: float) -> None:
    enter, query_key, value, mix, widen, narrow, leave = weights
    views, _, channels = x.shape
    rows = (views + ROW_BLOCK - 1) // ROW_BLOCK * ROW_BLOCK
    run, scores = scratch((_RUN, rows, channels)), scratch((views, ROW_BLOCK, HEADS))
    tokens, values, wide = scratch((rows, channels)), scratch((rows, channels)), scratch((rows, 2 * channels))
    spare = scratch((rows, channels))
    for first in range(start, stop, _RUN):
        count = min(_RUN, stop - first)
        for view in range(views):
            copy_rows(x[view, first : first + count], run[:, view])
        for pixel in range(count):
            work = in_whole_blocks(run[pixel], views)
            matmul(work, enter, tokens, False, 1.0, spare)
            normalise(tokens, work, epsilon)
            matmul(work, query_key, wide, False, 1.0, spare)
            matmul(tokens, value, values, False, 1.0, spare)
            _attend(wide, values, scores, work)
            matmul(work, mix, tokens, True, 1.0, spare)
            normalise(tokens, work, epsilon)
            matmul(work, widen, wide, False, 0.0, spare)
            matmul(wide, narrow, tokens, True, 1.0, spare)
            matmul(tokens, leave, work, False, 1.0, spare)
        for view in range(views):
            copy_rows(run[:, view], x[view, first : first + count])


@routine
def _attend(query_key: np.ndarray, values: np.ndarray, scores: np.ndarray, out: np.ndarray) -> None:
    """Takes five queries at a time, which is enough independent sums to keep the multipliers busy."""
    views, channels = len(scores), values.shape[1]
    for i in range(0, len(out), ROW_BLOCK):
        for j in range(views):
            sum0 = sum1 = sum2 = sum3 = sum4 = full(0.0, HEADS)
            for c in range(0, channels, HEADS):
                key = load(query_key, (j, channels + c), HEADS)
                sum0 += load(query_key, (i, c), HEADS) * key
                sum1 += load(query_key, (i + 1, c), HEADS) * key
                sum2 += load(query_key, (i + 2, c), HEADS) * key
                sum3 += load(query_key, (i + 3, c), HEADS) * key
                sum4 += load(query_key, (i + 4, c), HEADS) * key
            for step, score in enumerate((sum0, sum1, sum2, sum3, sum4)):
                store(scores, (j, step, 0), score)
        _softmax(scores)
        for c in range(0, channels, HEADS):
            sum0 = sum1 = sum2 = sum3 = sum4 = full(0.0, HEADS)
            for j in range(views):
                value = load(values, (j, c), HEADS)
                sum0 += load(scores, (j, 0, 0), HEADS) * value
                sum1 += load(scores, (j, 1, 0), HEADS) * value
                sum2 += load(scores, (j, 2, 0), HEADS) * value
                sum3 += load(scores, (j, 3, 0), HEADS) * value
                sum4 += load(scores, (j, 4, 0), HEADS) * value
            for step, mixed in enumerate((sum0, sum1, sum2, sum3, sum4)):
                store(out, (i + step, c), mixed)


_SCORES = ROW_BLOCK * HEADS


@routine
def _softmax(scores: np.ndarray) -> None:
    """Works in base 2 along the first axis, for five queries and all heads at once."""
    top = load(scores, (0, 0, 0), _SCORES)
    for j in range(1, len(scores)):
        top = maximum(top, load(scores, (j, 0, 0), _SCORES))
    summed = full(0.0, _SCORES)
    for j in range(len(scores)):
        weight = exp2(load(scores, (j, 0, 0), _SCORES) - top)
        store(scores, (j, 0, 0), weight)
        summed += weight
    share = 1.0 / summed
    for j in range(len(scores)):
        store(scores, (j, 0, 0), load(scores, (j, 0, 0), _SCORES) * share)
