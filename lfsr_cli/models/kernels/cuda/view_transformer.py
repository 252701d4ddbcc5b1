"""`ViewTransformer` in one pass. In plain torch it crosses the card's memory some twenty times, in rows of 48 values.

A program takes the views of a few pixels, padded to powers of two, from the first linear layer to the last.
"""
# mypy: disable-error-code="no-untyped-def"
# ruff: noqa: ANN001, ANN201, ANN202 - Triton takes annotations for types of its own

import torch
import torch.nn.functional as F
import triton
import triton.language as tl
from torch import Tensor, nn

from lfsr_cli.models.kernels.folding import transformer_layers
from lfsr_cli.models.m2mt.config import HEADS
from lfsr_cli.models.m2mt.layers import ViewTransformer

PIXELS = 2  # Each program takes this many.
OPTIONS = {"num_warps": 2 * PIXELS, "enable_fp_fusion": True}  # with one warp a pixel, the registers spill


class TritonViewTransformer(nn.Module):
    """Products are in `dtype`; sums, norms and the softmax are in fp32."""

    def __init__(self, plain: ViewTransformer, dtype: torch.dtype) -> None:
        super().__init__()
        self.channels = channels = plain.enter.in_features
        self.epsilon = plain.attention_norm.eps
        padding = _padded(channels) - channels
        weights, biases = [], []
        # Each layer is cut into squares, of which only the first in a row has the bias.
        for weight, bias in transformer_layers(plain):
            for rows, row_bias in zip(weight.split(channels), bias.split(channels), strict=True):
                for index, square in enumerate(rows.split(channels, 1)):
                    weights.append(F.pad(square.T, (0, padding, 0, padding)))
                    biases.append(F.pad(row_bias * (index == 0), (0, padding)))
        self.weights, self.biases = torch.stack(weights).to(dtype).contiguous(), torch.stack(biases)

    def forward(self, x: Tensor) -> Tensor:
        if x.ndim != 5 or x.shape[4] != self.channels or not x.is_floating_point():
            raise ValueError(f"this kernel takes floats (B, N, H, W, {self.channels}), and got {x.dtype} {x.shape}")
        batch, views, height, width, channels = x.shape
        x = x.to(self.weights.dtype).contiguous()
        out = torch.empty_like(x)
        programs = triton.cdiv(height * width, PIXELS), batch
        with torch.cuda.device_of(x):
            transform[programs](
                x,
                out,
                self.weights,
                self.biases,
                height * width,
                self.epsilon,
                **sizes(views, channels),
                **OPTIONS,
            )
        return out


def sizes(views: int, channels: int) -> dict[str, int]:
    """Gives the kernel's constants."""
    padded = {"ROWS": _padded(views), "WIDTH": _padded(channels)}
    return {"VIEWS": views, "CHANNELS": channels, "HEADS": HEADS, "PIXELS": PIXELS, **padded}


def _padded(count: int) -> int:
    return max(16, triton.next_power_of_2(count))


@triton.jit(do_not_specialize=["pixels"])  # or each size of tile might compile anew
def transform(
    x,
    out,
    weights,
    biases,
    pixels,
    epsilon,
    VIEWS: tl.constexpr,
    CHANNELS: tl.constexpr,
    HEADS: tl.constexpr,
    PIXELS: tl.constexpr,
    ROWS: tl.constexpr,
    WIDTH: tl.constexpr,
):
    row, channel = tl.arange(0, PIXELS * ROWS)[:, None], tl.arange(0, WIDTH)[None, :]
    view, pixel = row % ROWS, tl.program_id(0) * PIXELS + row // ROWS
    place = ((tl.program_id(1) * VIEWS + view).to(tl.int64) * pixels + pixel) * CHANNELS + channel
    real = (view < VIEWS) & (pixel < pixels) & (channel < CHANNELS)
    dtype: tl.constexpr = weights.dtype.element_ty

    tokens = _linear(tl.load(x + place, real, 0.0), weights, biases, 0, WIDTH)
    normed = _normalised(tokens, epsilon, CHANNELS, WIDTH)
    query = _linear(normed, weights, biases, 1, WIDTH).to(dtype).reshape(PIXELS, ROWS, WIDTH)
    key = _linear(normed, weights, biases, 2, WIDTH).to(dtype).reshape(PIXELS, ROWS, WIDTH)
    value = _linear(tokens, weights, biases, 3, WIDTH).to(dtype).reshape(PIXELS, ROWS, WIDTH)
    mixed = _attend(query, key, value, VIEWS, HEADS, ROWS, WIDTH).reshape(PIXELS * ROWS, WIDTH)
    tokens += _linear(mixed, weights, biases, 4, WIDTH)
    normed = _normalised(tokens, epsilon, CHANNELS, WIDTH)
    for half in tl.static_range(2):
        wide = tl.maximum(_linear(normed, weights, biases, 5 + half, WIDTH), 0.0)
        tokens += _linear(wide, weights, biases, 7 + half, WIDTH)
    tl.store(out + place, _linear(tokens, weights, biases, 9, WIDTH).to(dtype), real)


@triton.jit
def _linear(inputs, weights, biases, square: tl.constexpr, WIDTH: tl.constexpr):
    index = tl.arange(0, WIDTH)
    weight = tl.load(weights + (square * WIDTH + index[:, None]) * WIDTH + index[None, :])
    return tl.dot(inputs.to(weight.dtype), weight) + tl.load(biases + square * WIDTH + index)[None, :]


@triton.jit
def _normalised(tokens, epsilon, CHANNELS: tl.constexpr, WIDTH: tl.constexpr):
    centred = tl.where(tl.arange(0, WIDTH)[None, :] < CHANNELS, tokens - tl.sum(tokens, 1)[:, None] / CHANNELS, 0.0)
    return centred * tl.rsqrt(tl.sum(centred * centred, 1) / CHANNELS + epsilon)[:, None]


@triton.jit
def _attend(query, key, value, VIEWS: tl.constexpr, HEADS: tl.constexpr, ROWS: tl.constexpr, WIDTH: tl.constexpr):
    """A head is too narrow for the matrix units, so each takes all the channels, with the other heads' masked."""
    head_of_channel, is_view = tl.arange(0, WIDTH)[None, None, :] % HEADS, tl.arange(0, ROWS)[None, None, :] < VIEWS
    keys, mixed = tl.permute(key, (0, 2, 1)), tl.zeros_like(value)
    for head in range(HEADS):
        own = head_of_channel == head
        scores = tl.where(is_view, tl.dot(tl.where(own, query, tl.zeros_like(query)), keys), -1e30)
        shares = tl.exp2(scores - tl.max(scores, 2)[:, :, None])
        shares *= (1.0 / tl.sum(shares, 2))[:, :, None]
        mixed = tl.where(own, tl.dot(shares.to(value.dtype), value).to(value.dtype), mixed)
    return mixed
