"""The stages of M2MT-Net, in plain torch.

Features are (batch, view, height, width, channel) throughout. Each stage is a module of its own, so that a kernel can
take its place.
"""

import math

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lfsr_cli.models.m2mt import ablations
from lfsr_cli.models.m2mt.config import HEADS, LEAK, M2MTConfig
from lfsr_cli.models.options import Ablation

_VIEWS_AT_ONCE = 5  # The tail is 16 times as wide as the rest, and would otherwise set the need for memory.
_CUDA_GRID_LIMIT = 65535  # Fused attention on CUDA fails on a larger batch.


def without_margin(x: Tensor, margin: int) -> Tensor:
    return x[:, :, margin:-margin, margin:-margin] if margin else x


class Block(nn.Module):
    def __init__(self, config: M2MTConfig) -> None:
        super().__init__()
        channels = config.channels
        width = config.correlation_width
        views = config.views_per_side**2
        self.before: nn.Module = ConvStack(channels, channels, depth=2, bias=False, residual=True)
        self.merge: nn.Module = MergeViews(views * channels, width)
        self.pixel_attention = PixelAttention(width, score_scale=(views * channels) ** -0.5)
        self.split: nn.Module = SplitViews(width, views * channels)
        self.view_transformer: nn.Module = ViewTransformer(channels)
        self.after: nn.Module = ConvStack(channels, channels, depth=3, bias=True, residual=True)

    def forward(self, skip: Tensor, window: int | None = None, margin: int = 0) -> Tensor:
        x = self.over_pixels(self.before(skip), window)
        return self.after(self.view_transformer(without_margin(x, margin)), without_margin(skip, margin))

    def over_pixels(self, x: Tensor, window: int | None) -> Tensor:
        return self.split(self.pixel_attention(self.merge(x), window), x)


class AblatedBlock(Block):
    """A block in which one of the two attentions is replaced by something of about the same size."""

    def __init__(self, config: M2MTConfig) -> None:
        super().__init__(config)
        self.within_view: nn.Module | None = None
        if config.ablation == Ablation.VIEW_CONVOLUTION:
            self.view_transformer = ablations.AcrossViewConvolution(config.channels)
            return
        size = sum(
            weight.numel() for part in (self.merge, self.pixel_attention, self.split) for weight in part.parameters()
        )
        del self.merge, self.pixel_attention, self.split
        width, convolution_width = ablations.widths_for(size, config.channels)
        if config.ablation == Ablation.SPATIAL_ATTENTION:
            self.within_view = ablations.WithinViewAttention(config.channels, width, PixelAttention(width, width**-0.5))
        else:
            self.within_view = ablations.WithinViewConvolution(config.channels, convolution_width)

    def over_pixels(self, x: Tensor, window: int | None) -> Tensor:
        return self.within_view(x, window) if self.within_view else super().over_pixels(x, window)


class ConvStack(nn.Module):
    """3x3 convolutions within each view, each followed by a leaky ReLU; then the input and `skip` are added."""

    def __init__(self, inputs: int, channels: int, depth: int, bias: bool, residual: bool = False) -> None:
        super().__init__()
        self.residual = residual
        self.convs = nn.ModuleList(
            nn.Conv2d(channels if i else inputs, channels, 3, padding=1, bias=bias) for i in range(depth)
        )

    def forward(self, x: Tensor, skip: Tensor | None = None) -> Tensor:
        y = x.flatten(0, 1).permute(0, 3, 1, 2)
        for conv in self.convs:
            y = F.leaky_relu_(conv(y), LEAK)
        y = y.permute(0, 2, 3, 1).unflatten(0, x.shape[:2])
        if self.residual:
            y = x + y
        return y if skip is None else skip + y


class MergeViews(nn.Linear):
    """Makes one token (B, H, W, D) from all the views of a pixel."""

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x.permute(0, 2, 3, 1, 4).flatten(3))


class SplitViews(nn.Linear):
    """Spreads each token over its pixel's views, and adds the result to `x`."""

    def forward(self, tokens: Tensor, x: Tensor) -> Tensor:  # type: ignore[override]
        return x + super().forward(tokens).unflatten(3, (x.shape[1], -1)).permute(0, 3, 1, 2, 4)


class PixelAttention(nn.Module):
    """Attends with one head over the tokens (B, H, W, D)."""

    def __init__(self, width: int, score_scale: float) -> None:
        super().__init__()
        self.score_scale = score_scale
        self.norm = nn.LayerNorm(width)
        self.query, self.key, self.value = (nn.Linear(width, width) for _ in range(3))

    def forward(self, tokens: Tensor, window: int | None = None) -> Tensor:
        if window is None:
            return self._attend(tokens.flatten(1, 2)[:, None]).view_as(tokens)
        members, places = map(torch.from_numpy, attention_windows(tokens.shape[1], tokens.shape[2], window))
        return self._attend(tokens.flatten(1, 2)[:, members]).flatten(1, 2)[:, places]

    def _attend(self, groups: Tensor) -> Tensor:
        normed = self.norm(groups)
        query, key, value = self.query(normed), self.key(normed), self.value(groups)
        return F.scaled_dot_product_attention(query, key, value, scale=self.score_scale)


def attention_windows(height: int, width: int, window: int) -> tuple[np.ndarray, np.ndarray]:
    """Covers an area with equal windows. Gives the pixels of each (windows, members), and each pixel's place (H, W)."""

    def cover(length: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        side = math.ceil(length / math.ceil(length / window))
        starts = np.arange(0, length, side).clip(max=length - side)
        pixel = np.arange(length)
        return starts[:, None] + pixel[:side], pixel // side, pixel - starts[pixel // side]

    rows, row_window, row_offset = cover(height)
    columns, column_window, column_offset = cover(width)
    members = (rows[:, None, :, None] * width + columns[None, :, None, :]).reshape(len(rows) * len(columns), -1)
    index = row_window[:, None] * len(columns) + column_window
    return members, index * members.shape[1] + row_offset[:, None] * columns.shape[1] + column_offset


class ViewTransformer(nn.Module):
    """A transformer layer over the views of each pixel, between two linear layers."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.enter, self.value, self.mix, self.leave = (nn.Linear(channels, channels) for _ in range(4))
        self.attention_norm, self.mlp_norm = nn.LayerNorm(channels), nn.LayerNorm(channels)
        self.query_key, self.widen = nn.Linear(channels, 2 * channels), nn.Linear(channels, 2 * channels)
        self.narrow = nn.Linear(2 * channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        x = self.enter(x)
        query, key = self.query_key(self.attention_norm(x)).chunk(2, -1)
        x = x + self.mix(view_attention(query, key, self.value(x)))
        x = x + self.narrow(F.relu(self.widen(self.mlp_norm(x))))
        return self.leave(x)


@torch.overrides.wrap_torch_function(lambda *parts: parts)  # A kernel with gradients may then take its place.
def view_attention(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """Multi-head attention along the view axis of (B, N, H, W, C) tensors."""
    batch, _, height, width, _ = value.shape
    parts = (
        t.unflatten(4, (HEADS, -1)).permute(0, 2, 3, 4, 1, 5).flatten(0, 2).split(_CUDA_GRID_LIMIT)
        for t in (query, key, value)
    )
    mixed = torch.cat([F.scaled_dot_product_attention(*part) for part in zip(*parts, strict=True)])
    return mixed.unflatten(0, (batch, height, width)).permute(0, 4, 1, 2, 3, 5).flatten(4)


class Tail(nn.Module):
    """1x1 convolution, pixel shuffle, leaky ReLU, 3x3 convolution to one channel: (B, N, H s, W s) in fp32.

    The last convolution is applied as nine taps before the shuffle, so C channels are never laid out at full size.
    """

    def __init__(self, channels: int, scale: int) -> None:
        super().__init__()
        self.scale = scale
        self.expand = nn.Linear(channels, scale * scale * channels, bias=False)
        self.taps = nn.Linear(channels, 9, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([self._enlarged(views) for views in x.split(_VIEWS_AT_ONCE, 1)], 1)

    def _enlarged(self, x: Tensor) -> Tensor:
        hidden = F.leaky_relu_(self.expand(x), LEAK).unflatten(4, (self.scale, self.scale, -1))
        size = x.shape[2] * self.scale, x.shape[3] * self.scale
        taps = self.taps(hidden).permute(0, 1, 6, 2, 4, 3, 5).reshape(-1, 9, size[0] * size[1]).float()
        return F.fold(taps.flip(1), size, 3, padding=1).view(*x.shape[:2], *size)
