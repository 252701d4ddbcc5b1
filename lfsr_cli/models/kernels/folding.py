"""Linear layers with their neighbours' constants folded in, as the CPU and CUDA kernels take them."""

import math

import torch
from torch import Tensor, nn

from lfsr_cli.models.m2mt.config import HEADS
from lfsr_cli.models.m2mt.layers import ViewTransformer

Layer = tuple[Tensor, Tensor]
"""Holds the weight (outputs, inputs) and the bias."""


def with_norm_folded(norm: nn.LayerNorm, linear: nn.Linear) -> Layer:
    return linear.weight * norm.weight, linear.bias + linear.weight @ norm.bias


def transformer_layers(plain: ViewTransformer) -> list[Layer]:
    """Lists enter, query and key, value, mix, widen, narrow and leave, for bare norms and a softmax in base 2.

    The channels of the queries, keys and values are reordered so that channel c belongs to head c % HEADS.
    """
    channels = plain.enter.in_features
    heads_last = torch.arange(channels).view(HEADS, -1).T.flatten()
    both = torch.cat([heads_last, channels + heads_last])
    weight, bias = with_norm_folded(plain.attention_norm, plain.query_key)
    gain = torch.ones_like(bias)
    gain[:channels] = math.log2(math.e) / math.sqrt(channels / HEADS)
    return [
        (plain.enter.weight, plain.enter.bias),
        (gain[:, None] * weight[both], gain * bias[both]),
        (plain.value.weight[heads_last], plain.value.bias[heads_last]),
        (plain.mix.weight[:, heads_last], plain.mix.bias),
        with_norm_folded(plain.mlp_norm, plain.widen),
        (plain.narrow.weight, plain.narrow.bias),
        (plain.leave.weight, plain.leave.bias),
    ]
