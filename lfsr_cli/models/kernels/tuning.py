"""Puts the CPU kernels in the place of a network's plain stages."""

import copy
import logging

import torch
from numba.core import event
from torch import Tensor, nn

from lfsr_cli.models.kernels import winograd
from lfsr_cli.models.kernels.matmul import COLUMN_BLOCK
from lfsr_cli.models.kernels.pixel_attention import FastPixelAttention
from lfsr_cli.models.kernels.tail import FusedTail
from lfsr_cli.models.kernels.view_mixing import FastMerge, FastSplit
from lfsr_cli.models.kernels.view_transformer import FusedViewTransformer
from lfsr_cli.models.m2mt import M2MT, ConvStack, MergeViews, PixelAttention, SplitViews, Tail, ViewTransformer


class _CompileNotice(event.Listener):
    """Numba reports a compilation only when its cache has no copy."""

    given = False

    def on_start(self, _: event.Event) -> None:
        if not self.given:
            self.given = True
            logging.getLogger(__name__).info(
                "Compiling the CPU kernels. This takes some seconds, on the first run only."
            )

    def on_end(self, _: event.Event) -> None:
        """Numba requires it."""


event.register("numba:compile", _CompileNotice())


@torch.no_grad()
def tuned_for_cpu(network: M2MT, precision: torch.dtype) -> M2MT:
    """A copy for inference alone. Ablations, and widths that do not fill the kernels' vectors, stay plain."""
    config = network.config
    if config.ablation or config.channels % COLUMN_BLOCK or config.correlation_width % COLUMN_BLOCK:
        return network
    tuned, views = copy.deepcopy(network), config.views_per_side**2
    for name, stage in list(tuned.named_modules()):
        match stage:
            case ConvStack() if stage is not tuned.first:
                fast = winograd.WinogradStack(stage) if precision == torch.float32 else ViewByView(stage)
                tuned.set_submodule(name, fast)
            case MergeViews():
                tuned.set_submodule(name, FastMerge(stage, views))
            case PixelAttention() if precision == torch.float32:
                tuned.set_submodule(name, FastPixelAttention(stage))
            case SplitViews():
                tuned.set_submodule(name, FastSplit(stage, views))
            case ViewTransformer():
                tuned.set_submodule(name, FusedViewTransformer(stage))
            case Tail():
                tuned.set_submodule(name, FusedTail(stage))
    return tuned


class ViewByView(nn.Module):
    """Torch's half-precision convolutions on pieces that stay in cache, summed in fp32 for the kernels."""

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
