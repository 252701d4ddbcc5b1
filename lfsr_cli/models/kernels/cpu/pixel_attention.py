"""`PixelAttention`, a window to a thread. Besides being faster, it keeps torch's threads from spinning beside ours."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from lfsr_cli.models.kernels.cpu.checks import expect
from lfsr_cli.models.kernels.cpu.compiling import kernel, routine
from lfsr_cli.models.kernels.cpu.matmul import COLUMN_BLOCK as LANES
from lfsr_cli.models.kernels.cpu.matmul import ROW_BLOCK, copy_rows, matmul, operand, scratch
from lfsr_cli.models.kernels.cpu.norm import normalise
from lfsr_cli.models.kernels.cpu.threads import in_parallel
from lfsr_cli.models.kernels.cpu.vectors import exp2, full, largest, load, maximum, store, total
from lfsr_cli.models.kernels.folding import with_norm_folded
from lfsr_cli.models.m2mt.layers import PixelAttention, attention_windows

_KEYS = 3 * LANES  # So many make a block.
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
    normed, keys = scratch((runs * _QUERIES, width)), scratch((blocks, width + 2, _KEYS))
    # The values lie in strips of columns, which stay in the first cache. The last row of each is `matmul`'s bias.
    values, scores = scratch((blocks, width // LANES, _KEYS + 2, LANES)), scratch((blocks, _QUERIES, _KEYS))
    work, strips, gains = scratch((_QUERIES, width)), scratch((width // LANES, _QUERIES, LANES)), scratch((_QUERIES,))
    mixed, spare = scratch((_QUERIES, width)), scratch((_QUERIES, width))
    for unused in range(count, blocks * _KEYS):
        keys[blocks - 1, width + 1, unused % _KEYS] = -1e30
    for task in range(start, stop):
        tokens = groups[task // parts]
        normalise(tokens, normed, epsilon)
        for token in range(count):
            block, place = divmod(token, _KEYS)
            for c in range(width):
                keys[block, c, place] = normed[token, c]
            for strip in range(width // LANES):
                store(values, (block, strip, place, 0), load(tokens, (token, strip * LANES), LANES))
        for first in range(task % parts * _QUERIES, count, parts * _QUERIES):
            matmul(normed[first : first + _QUERIES], query, work, False, 1.0, spare)
            for block in range(blocks):
                matmul(work, keys[block], scores[block], False, 1.0, spare)
            _exponentiate(scores, gains)
            for block in range(blocks):
                for strip in range(width // LANES):
                    matmul(scores[block], values[block, strip], strips[strip], block > 0, 1.0, spare)
            for row in range(_QUERIES):
                for strip in range(width // LANES):
                    store(mixed, (row, strip * LANES), load(strips, (strip, row, 0), LANES) * gains[row])
            # The weights sum to one, so the values' projection can come last.
            matmul(mixed, value, work, False, 1.0, spare)
            copy_rows(work, out[task // parts, first:])


@routine
def _exponentiate(scores: np.ndarray, gains: np.ndarray) -> None:
    """Takes a softmax in base 2 over each row of all the blocks, but for its division, which goes to `gains`."""
    for row in range(_QUERIES):
        top = load(scores, (0, row, 0), _KEYS)
        for block in range(1, len(scores)):
            top = maximum(top, load(scores, (block, row, 0), _KEYS))
        highest, summed = largest(top), full(0.0, _KEYS)
        for block in range(len(scores)):
            weights = exp2(load(scores, (block, row, 0), _KEYS) - highest)
            store(scores, (block, row, 0), weights)
            summed += weights
        gains[row] = 1 / total(summed)
