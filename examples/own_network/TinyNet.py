"""A small network in BasicLFSR's style: convolutions within each view, and attention over the views of each pixel."""

import argparse

import torch.nn.functional as F
from torch import Tensor, nn

CHANNELS = 16


class get_model(nn.Module):  # The toolbox looks for this name.
    def __init__(self, args: argparse.Namespace) -> None:
        super().__init__()
        self.views, self.scale = args.angRes_in, args.scale_factor
        self.enter = nn.Conv2d(1, CHANNELS, 3, padding=1)
        self.norm = nn.LayerNorm(CHANNELS)
        self.attention = nn.MultiheadAttention(CHANNELS, 1, batch_first=True)
        self.mix = nn.Conv2d(CHANNELS, CHANNELS, 3, padding=1)
        self.leave = nn.Conv2d(CHANNELS, self.scale**2, 3, padding=1, bias=False)

    def forward(self, mosaic: Tensor, info: list[int] | None = None) -> Tensor:
        batch, side = len(mosaic), self.views
        height, width = mosaic.shape[2] // side, mosaic.shape[3] // side
        views = mosaic.view(batch, side, height, side, width).transpose(2, 3).reshape(-1, 1, height, width)
        # Detail is much fainter than brightness, so the layers see it alone, and amplified.
        x = self.enter(8 * (views - F.avg_pool2d(views, 3, 1, 1, count_include_pad=False)))
        tokens = self.norm(x.reshape(batch, side * side, CHANNELS, -1).permute(0, 3, 1, 2).flatten(0, 1))
        mixed, _ = self.attention(tokens, tokens, tokens, need_weights=False)
        x = x + 0.1 * mixed.unflatten(0, (batch, -1)).permute(0, 2, 3, 1).reshape(x.shape)
        detail = F.pixel_shuffle(self.leave(x + F.relu(self.mix(x))), self.scale) / 8
        large = F.interpolate(views, scale_factor=self.scale, mode="bicubic") + detail
        return (
            large.view(batch, side, side, *large.shape[2:]).transpose(2, 3).reshape(batch, 1, side * large.shape[2], -1)
        )


def weights_init(layer: nn.Module) -> None:
    """The network starts out as bicubic."""
    if isinstance(layer, nn.Conv2d) and layer.bias is None:
        nn.init.zeros_(layer.weight)
