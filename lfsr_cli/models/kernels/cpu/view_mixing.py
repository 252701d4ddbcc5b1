"""`MergeViews` and `SplitViews` as one small product for each view, which needs no transposed copy."""

import numpy as np
import torch
from torch import Tensor, nn

from lfsr_cli.models.kernels.cpu.checks import expect
from lfsr_cli.models.kernels.cpu.compiling import kernel
from lfsr_cli.models.kernels.cpu.matmul import ROW_BLOCK, copy_rows, in_whole_blocks, matmul, operand, scratch
from lfsr_cli.models.kernels.cpu.threads import in_parallel
from lfsr_cli.models.m2mt.layers import MergeViews, SplitViews

_RUN = 24 * ROW_BLOCK  # So many pixels share one pass over the weights.


class FastMerge(nn.Module):
    def __init__(self, plain: MergeViews, views: int, int16: bool) -> None:
        super().__init__()
        self.channels = plain.in_features // views
        by_view = plain.weight.unflatten(1, (views, -1)).transpose(0, 1)
        self.weights = operand(by_view, (plain.bias / views).expand(views, -1), int16)

    def forward(self, x: Tensor) -> Tensor:
        x = x.contiguous()
        expect(x.numpy(), None, len(self.weights), None, None, self.channels)
        tokens = torch.from_numpy(np.zeros((len(x), *x.shape[2:4], self.weights.shape[2]), np.float32))
        for views, merged in zip(x.flatten(2, 3).numpy(), tokens.flatten(1, 2).numpy(), strict=True):
            in_parallel(_add_products, len(merged), views, self.weights, merged[None])
        return tokens


class FastSplit(nn.Module):
    """Overwrites `x`."""

    def __init__(self, plain: SplitViews, views: int, int16: bool) -> None:
        super().__init__()
        self.width = plain.in_features
        self.weights = operand(plain.weight.unflatten(0, (views, -1)), plain.bias.view(views, -1), int16)

    def forward(self, tokens: Tensor, x: Tensor) -> Tensor:
        x, tokens = x.contiguous(), tokens.float().contiguous()
        expect(x.numpy(), None, len(self.weights), None, None, self.weights.shape[2])
        expect(tokens.numpy(), len(x), *x.shape[2:4], self.width)
        for views, merged in zip(x.flatten(2, 3).numpy(), tokens.flatten(1, 2).numpy(), strict=True):
            in_parallel(_add_products, len(merged), merged[None], self.weights, views)
        return x


@kernel
def _add_products(start: int, stop: int, inputs: np.ndarray, weights: np.ndarray, outputs: np.ndarray) -> None:
    """outputs[n] += inputs[n] @ weights[n] on some pixels, where a side with one entry serves every n."""
    last_inputs, last_outputs = scratch((ROW_BLOCK, inputs.shape[2])), scratch((ROW_BLOCK, outputs.shape[2]))
    spare = scratch((_RUN, inputs.shape[2] // 2))
    for first in range(start, stop, _RUN):
        end = min(first + _RUN, stop)
        whole = end - (end - first) % ROW_BLOCK
        for view in range(len(weights)):
            source, target = inputs[view % len(inputs)], outputs[view % len(outputs)]
            matmul(source[first:whole], weights[view], target[first:whole], True, 1.0, spare)
            if whole < end:
                copy_rows(source[whole:end], last_inputs)
                copy_rows(target[whole:end], last_outputs)
                matmul(in_whole_blocks(last_inputs, end - whole), weights[view], last_outputs, True, 1.0, spare)
                copy_rows(last_outputs, target[whole:end])
