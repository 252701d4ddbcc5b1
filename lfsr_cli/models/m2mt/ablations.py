"""Stand-ins for M2MT-Net's two attentions, as in the paper's ablations. Features are (B, N, H, W, C)."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def widths_for(parameters: int, channels: int) -> tuple[int, int]:
    """Gives the widths at which the attention and the convolution within a view have about this many parameters."""
    attention = (math.sqrt(channels**2 + 3 * parameters) - channels) / 3
    return 8 * max(1, round(attention / 8)), max(1, round(parameters / (18 * channels)))


class WithinViewAttention(nn.Module):
    """The attention over pixels, run on each view alone."""

    def __init__(self, channels: int, width: int, attention: nn.Module) -> None:
        super().__init__()
        self.widen = nn.Linear(channels, width)
        self.attention = attention
        self.narrow = nn.Linear(width, channels)

    def forward(self, x: Tensor, window: int | None) -> Tensor:
        return x + self.narrow(self.attention(self.widen(x.flatten(0, 1)), window)).view_as(x)


class WithinViewConvolution(nn.Module):
    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        self.widen, self.narrow = nn.Conv2d(channels, width, 3, padding=1), nn.Conv2d(width, channels, 3, padding=1)

    def forward(self, x: Tensor, window: int | None) -> Tensor:
        y = self.narrow(F.leaky_relu(self.widen(x.flatten(0, 1).permute(0, 3, 1, 2)), 0.2))
        return x + y.permute(0, 2, 3, 1).unflatten(0, x.shape[:2])


class AcrossViewConvolution(nn.Module):
    """`ViewTransformer` with a 3x3 convolution over the grid of views in the place of its attention."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.enter, self.leave = nn.Linear(channels, channels), nn.Linear(channels, channels)
        self.conv = nn.Conv2d(channels, channels, 3, padding=1)
        self.mlp = nn.Sequential(
            nn.LayerNorm(channels), nn.Linear(channels, 2 * channels), nn.ReLU(), nn.Linear(2 * channels, channels)
        )

    def forward(self, x: Tensor) -> Tensor:
        x = self.enter(x)
        side = math.isqrt(x.shape[1])
        by_pixel = torch.movedim(x, 1, -1)
        x = x + torch.movedim(self.conv(by_pixel.reshape(-1, x.shape[4], side, side)).reshape(by_pixel.shape), -1, 1)
        return self.leave(x + self.mlp(x))
