"""SPBP's layers. The large maps stay unshuffled, (H, W, sub-pixel, F), and no maps are ever joined."""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lfsr_cli.models.kernels.cpu.buffers import recycled
from lfsr_cli.models.kernels.cpu.direct_convolution import DirectLayer, Tap
from lfsr_cli.models.kernels.cpu.matmul import COLUMN_BLOCK
from lfsr_cli.models.kernels.cpu.winograd import WinogradLayer
from lfsr_cli.models.options import Precision
from lfsr_cli.models.spbp.network import SPBP

_SCALE, _SUB_PIXELS = 2, 4


@torch.no_grad()
def with_cpu_kernels(network: SPBP, precision: Precision) -> SPBP:
    """Gives a twin for inference alone. In bf16 and fp16, the network is left to torch."""
    if precision in (Precision.FP32, Precision.INT16) and FastSPBP.serves(network):
        return FastSPBP(network, int16=precision == Precision.INT16)
    return network


class FastSPBP(SPBP):
    def __init__(self, plain: Any, int16: bool) -> None:
        nn.Module.__init__(self)
        self.config, self.description = plain.config, plain.description
        self.subtract_mean, self.add_mean = plain.subtract_mean, plain.add_mean
        first_activation, head, head_activation = plain.head
        compress, compress_activation, up, _, up_activation, last = plain.tail
        padded = F.pad(plain.first.weight, (0, 0, 0, 0, 0, COLUMN_BLOCK - 3))
        # The picture itself needs all of fp32.
        self._first = WinogradLayer(padded, plain.first.bias, _slope(first_activation), False)
        whole_pixel = head.weight.flatten(1)[:, None]
        self._head = DirectLayer([(0, 0, 0, 0)], whole_pixel, head.bias, _slope(head_activation), False)
        self._groups = [
            (
                _over_maps(group.squeeze_low, None, int16) if index else None,
                _enlarging(group.up, plain.group_activation, int16),
                _over_maps(group.squeeze_high, None, int16) if index else None,
                _reducing(group.down.weight, group.down.bias, int16),
            )
            for index, group in enumerate(plain.groups)
        ]
        self._compress = _over_maps(compress, compress_activation, int16)
        self._up = _enlarging(up, up_activation, int16)
        # All four sub-pixels come at once from the 4x4 large pixels around them. A fourth colour fills the vector.
        weight, bias = F.pad(last.weight, (0, 0, 0, 0, 0, 0, 0, 1)), F.pad(last.bias, (0, 1))
        shifted = [F.pad(weight, (x, 1 - x, y, 1 - y)) for y, x in np.ndindex(_SCALE, _SCALE)]
        self._last = _reducing(torch.stack(shifted, 1).flatten(0, 1), bias.repeat_interleave(_SUB_PIXELS), int16)

    @staticmethod
    def serves(plain: SPBP) -> bool:
        """The kernels' activation is max(x, slope x)."""
        slopes = [_slope(stage) for stage in plain.modules() if isinstance(stage, nn.PReLU)]
        return plain.config.scale == _SCALE and plain.config.features % COLUMN_BLOCK == 0 and max(slopes) <= 1

    def residual(self, centred: Tensor) -> Tensor:
        pictures = F.pad(centred.permute(0, 2, 3, 1), (0, COLUMN_BLOCK - 3)).contiguous().numpy()
        details = torch.from_numpy(np.stack([self._residual(picture) for picture in pictures]))
        return F.pixel_shuffle(details.permute(0, 3, 1, 2), _SCALE)[:, :3]

    def _residual(self, picture: np.ndarray) -> np.ndarray:
        height, width, _ = picture.shape
        features = self.config.features
        groups = len(self._groups)
        memory = recycled(((groups + 1) * (1 + _SUB_PIXELS) + 1, height, width, features))
        small, low = memory[0], memory[1 : groups + 2]
        maps = memory[groups + 2 :].reshape(groups + 1, height, width, _SUB_PIXELS * features)
        large, high = maps[0], maps[1:]
        self._head(self._first(picture[None], large[None]), low[0])
        for index, (squeeze_low, up, squeeze_high, down) in enumerate(self._groups):
            up((squeeze_low(low, small) if squeeze_low else low[0])[None], high[index, None])
            if squeeze_high:
                squeeze_high(high.reshape(groups, height, -1, features), large.reshape(height, -1, features))
            down(large[None] if squeeze_high else high, low[index + 1])
        self._up(self._compress(low[1:], small)[None], large[None])
        return self._last(large[None], np.empty((height, width, COLUMN_BLOCK), np.float32))


def _slope(activation: nn.PReLU | None) -> float:
    return 1.0 if activation is None else float(activation.weight)


def _over_maps(conv: nn.Conv2d, activation: nn.PReLU | None, int16: bool) -> DirectLayer:
    """Makes a 1x1 convolution of the first few maps, joined."""
    weight = conv.weight.view(conv.out_channels, -1, conv.out_channels)
    taps = [(index, 0, 0, 0) for index in range(weight.shape[1])]
    return DirectLayer(taps, weight, conv.bias, _slope(activation), int16)


def _enlarging(conv: Any, activation: nn.PReLU, int16: bool) -> WinogradLayer:
    by_sub_pixel = torch.arange(conv.out_channels).view(-1, _SUB_PIXELS).T.flatten()
    return WinogradLayer(conv.weight[by_sub_pixel], conv.bias[by_sub_pixel], _slope(activation), int16)


def _reducing(weight: Tensor, bias: Tensor, int16: bool) -> DirectLayer:
    """Makes a convolution of a large map, with a stride of 2 and a padding of 1."""
    taps: list[Tap] = []
    for y, x in np.ndindex(weight.shape[2:]):
        (down, sub_row), (right, sub_column) = divmod(y - 1, _SCALE), divmod(x - 1, _SCALE)
        taps.append((0, down, right, (sub_row * _SCALE + sub_column) * weight.shape[1]))
    return DirectLayer(taps, weight.flatten(2).mT, bias, 1.0, int16)
