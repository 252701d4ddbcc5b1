"""Puts Winograd's convolution in the place of Still's 3x3 ones, which are nine tenths of its work."""

import copy

import numpy as np
import torch
from torch import Tensor, nn

from lfsr_cli.models.kernels.cpu.buffers import recycled
from lfsr_cli.models.kernels.cpu.matmul import COLUMN_BLOCK
from lfsr_cli.models.kernels.cpu.winograd import WinogradLayer
from lfsr_cli.models.options import Precision
from lfsr_cli.models.still.network import Block, Still

_RELU, _STRAIGHT = 0.0, 1.0  # These are the slopes of the activation below zero.


@torch.no_grad()
def with_cpu_kernels(network: Still, precision: Precision) -> Still:
    """Gives a copy for inference alone. Half precision, and widths that do not fill the vectors, stay plain."""
    if precision not in (Precision.FP32, Precision.INT16) or network.config.channels % COLUMN_BLOCK:
        return network
    tuned, int16 = copy.deepcopy(network), precision == Precision.INT16
    for name, stage in list(tuned.named_modules()):
        if isinstance(stage, Block):
            tuned.set_submodule(name, _WinogradBlock(stage, int16))
    if isinstance(tuned.leave, nn.Conv2d):
        tuned.leave = _WinogradConvolution(tuned.leave, _STRAIGHT, int16)
    return tuned


class _WinogradConvolution(nn.Module):
    def __init__(self, plain: nn.Conv2d, leak: float, int16: bool) -> None:
        super().__init__()
        self.layer = WinogradLayer(plain.weight, plain.bias, leak, int16)

    def forward(self, x: Tensor, residual: Tensor | None = None) -> Tensor:
        """Takes (B, C, H, W). A `residual` is added, and is overwritten with the sum."""
        maps = _as_maps(x)
        out = recycled((*maps.shape[:3], self.layer.outputs)) if residual is None else _as_maps(residual)
        self.layer(maps, out, None if residual is None else out)
        return torch.from_numpy(out).permute(0, 3, 1, 2)


class _WinogradBlock(nn.Module):
    """It overwrites its input."""

    def __init__(self, plain: Block, int16: bool) -> None:
        super().__init__()
        self.first = _WinogradConvolution(plain.first, _RELU, int16)
        self.second = _WinogradConvolution(plain.second, _STRAIGHT, int16)

    def forward(self, x: Tensor) -> Tensor:
        return self.second(self.first(x), x)


def _as_maps(x: Tensor) -> np.ndarray:
    return x.permute(0, 2, 3, 1).contiguous().numpy()
