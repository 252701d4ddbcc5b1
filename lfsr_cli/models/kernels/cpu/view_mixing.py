"""`MergeViews` and `SplitViews` as one small product for each view, which needs no transposed copy."""

import numpy as np
import torch
from torch import Tensor, nn

from lfsr_cli.models.kernels.cpu.checks import expect
from lfsr_cli.models.kernels.cpu.linear import products
from lfsr_cli.models.kernels.cpu.matmul import operand
from lfsr_cli.models.kernels.cpu.threads import in_parallel
from lfsr_cli.models.m2mt.layers import MergeViews, SplitViews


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
            in_parallel(products, len(merged), views, self.weights, merged[None], True)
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
            in_parallel(products, len(merged), merged[None], self.weights, views, True)
        return x
