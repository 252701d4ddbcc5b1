"""`ViewTransformer` in one pass: a pixel's views stay in cache from the first linear layer to the last."""

import numpy as np
from torch import Tensor, nn

from lfsr_cli.models.kernels.cpu.arrays import scratch
from lfsr_cli.models.kernels.cpu.checks import expect
from lfsr_cli.models.kernels.cpu.compiling import kernel
from lfsr_cli.models.kernels.cpu.matmul import COLUMN_BLOCK, ROW_BLOCK, in_whole_blocks, matmul, operand
from lfsr_cli.models.kernels.cpu.norm import normalise
from lfsr_cli.models.kernels.cpu.threads import in_parallel
from lfsr_cli.models.kernels.cpu.vectors import load, store
from lfsr_cli.models.kernels.cpu.view_attention import attend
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
            for pixel in range(count):
                for c in range(0, channels, COLUMN_BLOCK):
                    store(run, (pixel, view, c), load(x, (view, first + pixel, c), COLUMN_BLOCK))
        for pixel in range(count):
            work = in_whole_blocks(run[pixel], views)
            matmul(work, enter, tokens, False, 1.0, spare)
            normalise(tokens, work, epsilon)
            matmul(work, query_key, wide, False, 1.0, spare)
            matmul(tokens, value, values, False, 1.0, spare)
            attend(wide, values, scores, work)
            matmul(work, mix, tokens, True, 1.0, spare)
            normalise(tokens, work, epsilon)
            matmul(work, widen, wide, False, 0.0, spare)
            matmul(wide, narrow, tokens, True, 1.0, spare)
            matmul(tokens, leave, work, False, 1.0, spare)
        for view in range(views):
            for pixel in range(count):
                for c in range(0, channels, COLUMN_BLOCK):
                    store(x, (view, first + pixel, c), load(run, (pixel, view, c), COLUMN_BLOCK))
