"""Attention over the views of each pixel, with its gradients, for training on a card.

Torch's own kernels pad 25 views and 6 channels to a tile some twenty times as large. Here a program takes one pixel
and half of the heads. Each head takes all of that half's channels, with the other heads' masked.
"""
# mypy: disable-error-code="no-untyped-def"
# ruff: noqa: ANN001, ANN202 - Triton takes annotations for types of its own

import torch
import triton
import triton.language as tl
from torch import Tensor

from lfsr_cli.models.kernels.cuda.view_transformer import padded, softmax_in_base_2
from lfsr_cli.models.m2mt.config import HEADS


@torch.library.custom_op("lfsr::view_attention", mutates_args=())
def view_attention(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """Takes (B, N, H, W, C) in bf16 or fp16."""
    return _launch(_forward, [query, key, value], outputs=1, warps=1)[0]


@torch.library.custom_op("lfsr::view_attention_gradients", mutates_args=())
def _gradients(query: Tensor, key: Tensor, value: Tensor, change: Tensor) -> list[Tensor]:
    return _launch(_backward, [query, key, value, change], outputs=3, warps=2)


view_attention.register_fake(lambda query, key, value: value.new_empty(value.shape))
_gradients.register_fake(lambda query, key, value, change: [value.new_empty(value.shape) for _ in range(3)])
view_attention.register_autograd(
    lambda ctx, change: tuple(_gradients(*ctx.saved_tensors, change)),
    setup_context=lambda ctx, inputs, output: ctx.save_for_backward(*inputs),
)


def _launch(kernel: triton.JITFunction, inputs: list[Tensor], outputs: int, warps: int) -> list[Tensor]:
    batch, views, height, width, channels = inputs[0].shape
    results = [inputs[0].new_empty(inputs[0].shape) for _ in range(outputs)]
    sizes = views, channels // HEADS, HEADS // 2, padded(views), padded(channels // 2)
    with torch.cuda.device_of(inputs[0]):
        arrays = *(part.contiguous() for part in inputs), *results
        kernel[2 * height * width, batch](*arrays, *sizes, num_warps=warps, enable_fp_fusion=True)
    return results


@triton.jit
def _forward(
    queries, keys, values, out,
    VIEWS: tl.constexpr, DEPTH: tl.constexpr, HEADS: tl.constexpr, ROWS: tl.constexpr, WIDTH: tl.constexpr,
):  # fmt: skip
    place, real = _places(VIEWS, DEPTH * HEADS, ROWS, WIDTH)
    query, key = tl.load(queries + place, real, 0.0), tl.load(keys + place, real, 0.0)
    value, mixed = tl.load(values + place, real, 0.0), tl.zeros((ROWS, WIDTH), tl.float32)
    for head in tl.static_range(HEADS):
        own = (tl.arange(0, WIDTH)[None, :] // DEPTH == head).to(value.dtype)
        mixed = tl.dot(_shares(query * own, key, VIEWS, DEPTH, ROWS).to(value.dtype), value * own, mixed)
    tl.store(out + place, mixed.to(value.dtype), real)


@triton.jit
def _backward(
    queries, keys, values, changes, query_out, key_out, value_out,
    VIEWS: tl.constexpr, DEPTH: tl.constexpr, HEADS: tl.constexpr, ROWS: tl.constexpr, WIDTH: tl.constexpr,
):  # fmt: skip
    place, real = _places(VIEWS, DEPTH * HEADS, ROWS, WIDTH)
    query, key = tl.load(queries + place, real, 0.0), tl.load(keys + place, real, 0.0)
    value, change = tl.load(values + place, real, 0.0), tl.load(changes + place, real, 0.0)
    of_query = tl.zeros((ROWS, WIDTH), tl.float32)
    of_key, of_value = of_query, of_query
    for head in tl.static_range(HEADS):
        own = (tl.arange(0, WIDTH)[None, :] // DEPTH == head).to(value.dtype)
        shares, of_shares = _shares(query * own, key, VIEWS, DEPTH, ROWS), tl.dot(change * own, tl.trans(value))
        of_scores = (shares * (of_shares - tl.sum(shares * of_shares, 1)[:, None]) * DEPTH**-0.5).to(value.dtype)
        of_query = tl.dot(of_scores, key * own, of_query)
        of_key = tl.dot(tl.trans(of_scores), query * own, of_key)
        of_value = tl.dot(tl.trans(shares.to(value.dtype)), change * own, of_value)
    tl.store(query_out + place, of_query.to(value.dtype), real)
    tl.store(key_out + place, of_key.to(value.dtype), real)
    tl.store(value_out + place, of_value.to(value.dtype), real)


@triton.jit
def _places(VIEWS: tl.constexpr, HALF: tl.constexpr, ROWS: tl.constexpr, WIDTH: tl.constexpr):
    view, channel = tl.arange(0, ROWS)[:, None], tl.arange(0, WIDTH)[None, :]
    half = (tl.program_id(1) * VIEWS + view).to(tl.int64) * tl.num_programs(0) + tl.program_id(0)
    return half * HALF + channel, (view < VIEWS) & (channel < HALF)


@triton.jit
def _shares(query, key, VIEWS: tl.constexpr, DEPTH: tl.constexpr, ROWS: tl.constexpr):
    scores = tl.dot(query, tl.trans(key)) * (1.4426950408889634 * DEPTH**-0.5)  # The constant is log2(e).
    return softmax_in_base_2(scores, tl.arange(0, ROWS)[None, :] < VIEWS)
