"""`ConvStack`. One thread takes a view through the whole stack, so the maps between the layers stay in cache."""

import math
from typing import cast

import torch
from torch import Tensor, nn

from lfsr_cli.models.kernels.cpu.buffers import borrowed, recycled
from lfsr_cli.models.kernels.cpu.checks import expect
from lfsr_cli.models.kernels.cpu.threads import in_parallel
from lfsr_cli.models.kernels.cpu.winograd import WinogradLayer
from lfsr_cli.models.m2mt.config import LEAK
from lfsr_cli.models.m2mt.layers import ConvStack

_PIXELS = 4096  # Smaller views go together, or the calls would cost more than their work.


class WinogradStack(nn.Module):
    """Computes a stack of two or more layers. Given a `skip`, it overwrites its input."""

    def __init__(self, plain: ConvStack, int16: bool) -> None:
        super().__init__()
        self.residual = plain.residual
        convs = cast(list[nn.Conv2d], plain.convs)
        *self.inner, self.last = (WinogradLayer(conv.weight, conv.bias, LEAK, int16) for conv in convs)

    def forward(self, x: Tensor, skip: Tensor | None = None) -> Tensor:
        views = expect(x.contiguous().flatten(0, 1).numpy(), None, None, None, self.last.inputs)
        out = recycled(views.shape) if skip is None else views
        skips = None if skip is None else expect(skip.contiguous().flatten(0, 1).numpy(), *views.shape)

        together = max(1, min(_PIXELS // (x.shape[2] * x.shape[3]), len(views) // (2 * torch.get_num_threads())))

        def some_groups(start: int, stop: int) -> None:
            for group in (slice(index * together, (index + 1) * together) for index in range(start, stop)):
                source = views[group]
                added = source if self.residual else None, None if skips is None else skips[group]
                with borrowed((2, *source.shape)) as maps:
                    for index, layer in enumerate(self.inner):
                        source = layer.on_this_thread(source, maps[index % 2])
                    self.last.on_this_thread(source, out[group], *added)

        in_parallel(some_groups, math.ceil(len(views) / together))
        return torch.from_numpy(out).view(x.shape)


class ViewByView(nn.Module):
    """Runs torch's half-precision convolutions on pieces that stay in cache, and sums in fp32 for the kernels."""

    PIXELS = 128 * 128

    def __init__(self, plain: ConvStack) -> None:
        super().__init__()
        self.plain = plain

    def forward(self, x: Tensor, skip: Tensor | None = None) -> Tensor:
        out = x.new_empty(x.shape) if skip is None else x
        step = max(1, self.PIXELS // (x.shape[2] * x.shape[3]))
        for first in range(0, x.shape[1], step):
            views = slice(first, first + step)
            out[:, views] = self.plain(x[:, views], None if skip is None else skip[:, views])
        return out
