"""`PixelAttention`, a window to a thread. Besides being faster, it keeps torch's threads from spinning beside ours."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from lfsr_cli.models.kernels.cpu.arrays import block, scratch, scratch_like
from lfsr_cli.models.kernels.cpu.checks import expect
from lfsr_cli.models.kernels.cpu.compiling import kernel, routine
from lfsr_cli.models.kernels.cpu.matmul import COLUMN_BLOCK as LANES
from lfsr_cli.models.kernels.cpu.matmul import (
    ROW_BLOCK,
    convert_operand,
    copy_rows,
    made_ready,
    matmul,
    multiply,
    operand,
)
from lfsr_cli.models.kernels.cpu.norm import normalise
from lfsr_cli.models.kernels.cpu.threads import in_parallel
from lfsr_cli.models.kernels.cpu.vectors import element, exp2, full, largest, load, maximum, store, total
from lfsr_cli.models.kernels.folding import with_norm_folded
from lfsr_cli.models.m2mt.layers import PixelAttention, attention_windows

_KEYS = 6 * LANES  # So many make a block.
_SIDE_BY_SIDE = 3 * LANES
_QUERIES = 8 * ROW_BLOCK  # So many share one pass over the keys and values.


class FastPixelAttention(nn.Module):
    """The keys are the normalised tokens themselves, with their projection moved into the queries'. What that leaves
    out is the same for every key, so the softmax drops it."""

    def __init__(self, plain: PixelAttention, int16: bool) -> None:
        super().__init__()
        query, query_bias = with_norm_folded(plain.norm, plain.query)
        key = math.log2(math.e) * plain.score_scale * with_norm_folded(plain.norm, plain.key)[0].T
        self.epsilon = plain.norm.eps
        self.query = operand(key @ query, key @ query_bias, int16)
        self.value = operand(plain.value.weight, plain.value.bias, int16)

    def forward(self, tokens: Tensor, window: int | None = None) -> Tensor:
        batch, height, width, _ = expect(tokens.contiguous().numpy(), None, None, None, self.value.shape[1]).shape
        members, places = attention_windows(height, width, window or max(height, width))
        groups = tokens.flatten(1, 2).numpy().take(members, 1).reshape(-1, members.shape[1], tokens.shape[3])
        out = np.empty_like(groups)
        # A lone window is shared out by its queries.
        parts = math.ceil(torch.get_num_threads() / len(groups))
        in_parallel(_attend, len(groups) * parts, groups, parts, self.query, self.value, self.epsilon, out)
        return torch.from_numpy(out.reshape(batch, members.size, -1).take(places, 1))


@kernel
def _attend(
    start: int,
    stop: int,
    groups: np.ndarray,
    parts: int,
    query: np.ndarray,
    value: np.ndarray,
    epsilon: float,
    out: np.ndarray,
) -> None:
    _, count, width = groups.shape
    blocks, runs = (count + _KEYS - 1) // _KEYS, (count + _QUERIES - 1) // _QUERIES
    normed, scores = scratch((runs * _QUERIES, width)), scratch((blocks, _QUERIES, _KEYS))
    work, mixed, spare = scratch((_QUERIES, width)), scratch((_QUERIES, width)), scratch((_QUERIES, max(width, _KEYS)))
    # The keys and values are operands of `matmul`, so the last row of each block is a bias.
    some_keys, some_values, gains = scratch((width + 2, _KEYS)), scratch((_KEYS + 2, width)), scratch((_QUERIES,))
    keys = scratch_like((blocks, len(query), _KEYS), query)
    values = scratch_like((blocks, _KEYS * (len(query) - 2) // width + 2, width), query)
    for task in range(start, stop):
        tokens = groups[task // parts]
        normalise(tokens, normed, epsilon)
        for index in range(blocks):
            _gather(tokens, normed, index * _KEYS, some_keys, some_values)
            convert_operand(some_keys, keys[index])
            convert_operand(some_values, values[index])
        for first in range(task % parts * _QUERIES, count, parts * _QUERIES):
            matmul(block(normed, first, 0, _QUERIES), query, work, False, 1.0, spare)
            queries, unit = made_ready(work, query, spare)
            for index in range(blocks):
                multiply(queries, unit, keys[index], scores[index], False, 1.0)
            _exponentiate(scores, gains)
            for index in range(blocks):
                matmul(scores[index], values[index], mixed, index > 0, 1.0, spare)
            for row in range(_QUERIES):
                for c in range(0, width, LANES):
                    store(mixed, (row, c), load(mixed, (row, c), LANES) * element(gains, (row,)))
            # The weights sum to one, so the values' projection can come last.
            matmul(mixed, value, work, False, 1.0, spare)
            copy_rows(work, block(out[task // parts], first, 0, count - first))


@routine
def _gather(tokens: np.ndarray, normed: np.ndarray, first: int, keys: np.ndarray, values: np.ndarray) -> None:
    """Past the last token, it repeats that one with a bias that gives it no weight."""
    width = tokens.shape[1]
    for place in range(_KEYS):
        token = min(first + place, len(tokens) - 1)
        for c in range(width):
            store(keys, (c, place), load(normed, (token, c), 1))
        store(keys, (width + 1, place), full(0.0 if token == first + place else -1e30, 1))
        for c in range(0, width, LANES):
            store(values, (place, c), load(tokens, (token, c), LANES))


@routine
def _exponentiate(scores: np.ndarray, gains: np.ndarray) -> None:
    """Takes a softmax in base 2 over each row of all the blocks, but for its division, which goes to `gains`."""
    for row in range(_QUERIES):
        top = full(-1e30, _SIDE_BY_SIDE)
        for index in range(len(scores)):
            for c in range(0, _KEYS, _SIDE_BY_SIDE):
                top = maximum(load(scores, (index, row, c), _SIDE_BY_SIDE), top)
        highest, summed = largest(top), full(0.0, _SIDE_BY_SIDE)
        for index in range(len(scores)):
            for c in range(0, _KEYS, _SIDE_BY_SIDE):
                weights = exp2(load(scores, (index, row, c), _SIDE_BY_SIDE) - highest)
                store(scores, (index, row, c), weights)
                summed += weights
        gains[row] = 1 / total(summed)
