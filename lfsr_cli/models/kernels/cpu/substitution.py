"""Puts the CPU kernels in the place of M2MT-Net's plain stages."""

import copy

import torch

from lfsr_cli.models.kernels.cpu.conv_stack import ViewByView, WinogradStack
from lfsr_cli.models.kernels.cpu.matmul import COLUMN_BLOCK
from lfsr_cli.models.kernels.cpu.pixel_attention import FastPixelAttention
from lfsr_cli.models.kernels.cpu.tail import FusedTail
from lfsr_cli.models.kernels.cpu.view_mixing import FastMerge, FastSplit
from lfsr_cli.models.kernels.cpu.view_transformer import FusedViewTransformer
from lfsr_cli.models.m2mt.layers import ConvStack, MergeViews, PixelAttention, SplitViews, Tail, ViewTransformer
from lfsr_cli.models.m2mt.network import M2MT
from lfsr_cli.models.options import Precision


@torch.no_grad()
def with_cpu_kernels(network: M2MT, precision: Precision) -> M2MT:
    """Gives a copy for inference alone. Ablations, and widths that do not fill the kernels' vectors, stay plain.

    In bf16 and fp16, the layers that torch has fast code for are left to it, and the rest run in int16.
    """
    int16 = precision != Precision.FP32
    all_ours = precision in (Precision.FP32, Precision.INT16)
    config = network.config
    if config.ablation or config.channels % COLUMN_BLOCK or config.correlation_width % COLUMN_BLOCK:
        return network
    tuned = copy.deepcopy(network)
    views = config.views_per_side**2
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
