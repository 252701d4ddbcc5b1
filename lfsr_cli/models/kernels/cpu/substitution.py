"""Puts the CPU kernels in the place of a network's plain stages."""

import copy

import torch

from lfsr_cli.models.kernels.cpu.back_projection import FastSPBP
from lfsr_cli.models.kernels.cpu.conv_stack import ViewByView, WinogradStack
from lfsr_cli.models.kernels.cpu.matmul import COLUMN_BLOCK
from lfsr_cli.models.kernels.cpu.pixel_attention import FastPixelAttention
from lfsr_cli.models.kernels.cpu.tail import FusedTail
from lfsr_cli.models.kernels.cpu.view_mixing import FastMerge, FastSplit
from lfsr_cli.models.kernels.cpu.view_transformer import FusedViewTransformer
from lfsr_cli.models.m2mt import M2MT, ConvStack, MergeViews, PixelAttention, SplitViews, Tail, ViewTransformer
from lfsr_cli.models.spbp import SPBP


@torch.no_grad()
def tuned_for_cpu(network: M2MT | SPBP, precision: str) -> M2MT | SPBP:
    """A copy for inference alone. Ablations, and widths that do not fill the kernels' vectors, stay plain.

    In bf16 and fp16, the layers that torch has fast code for are left to it, and the rest run in int16.
    """
    int16, all_ours = precision != "fp32", precision in ("fp32", "int16")
    if isinstance(network, SPBP):
        return FastSPBP(network, int16) if all_ours and FastSPBP.serves(network) else network
    config = network.config
    if config.ablation or config.channels % COLUMN_BLOCK or config.correlation_width % COLUMN_BLOCK:
        return network
    tuned, views = copy.deepcopy(network), config.views_per_side**2
    for name, stage in list(tuned.named_modules()):
        match stage:
            case ConvStack() if stage is not tuned.first:
                tuned.set_submodule(name, WinogradStack(stage, int16) if all_ours else ViewByView(stage))
            case MergeViews():
                tuned.set_submodule(name, FastMerge(stage, views, int16))
            case PixelAttention() if all_ours:
                tuned.set_submodule(name, FastPixelAttention(stage, int16))
            case SplitViews():
                tuned.set_submodule(name, FastSplit(stage, views, int16))
            case ViewTransformer():
                tuned.set_submodule(name, FusedViewTransformer(stage, int16))
            case Tail():
                tuned.set_submodule(name, FusedTail(stage, int16))
    return tuned
