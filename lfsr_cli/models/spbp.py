"""SPBP, the sub-pixel back-projection network (Banerjee, Ozcinar, Rana, Smolic and Manzke, 2020)."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

_MEAN_COLOUR = (0.4488, 0.4371, 0.4040)


@dataclass(frozen=True)
class SPBPConfig:
    """S has 16 features and 1 group, M has 16 and 10, L has 32 and 10."""

    scale: int = 2
    features: int = 32
    groups: int = 10


class SPBP(nn.Module):
    """Maps RGB in 0..1 (B, 3, H, W) to (B, 3, H s, W s). The layers work in 0..255, as the authors' checkpoints do."""

    def __init__(self, config: SPBPConfig) -> None:
        super().__init__()
        self.config = config
        features = config.features
        self.subtract_mean, self.add_mean = _mean_shift(-255.0), _mean_shift(255.0)
        self.first = nn.Conv2d(3, 4 * features, 3, padding=1)
        self.head = nn.Sequential(_prelu(), nn.Conv2d(4 * features, features, 1), _prelu())
        self.groups = nn.ModuleList(BackProjection(config, earlier=i) for i in range(config.groups))
        self.group_activation = _prelu()
        self.tail = nn.Sequential(
            nn.Conv2d(config.groups * features, features, 1),
            _prelu(),
            nn.Conv2d(features, features * config.scale**2, 3, padding=1),
            nn.PixelShuffle(config.scale),
            _prelu(),
            nn.Conv2d(features, 3, 3, padding=1),
        )

    def forward(self, rgb: Tensor) -> Tensor:
        with torch.autocast(rgb.device.type, enabled=False):
            centred = self.subtract_mean(255 * rgb.contiguous(memory_format=torch.channels_last))
            enlarged = F.interpolate(centred, scale_factor=self.config.scale, mode="bicubic")
        detail = self.detail(centred)
        with torch.autocast(rgb.device.type, enabled=False):
            return self.add_mean(enlarged + detail) / 255

    def detail(self, centred: Tensor) -> Tensor:
        with torch.autocast(centred.device.type, enabled=False):
            first = self.first(centred)
        low: list[Tensor] = [self.head(first)]
        high: list[Tensor] = []
        for group in self.groups:
            group(low, high, self.group_activation)
        return self.tail(torch.cat(low[1:], 1))


class BackProjection(nn.Module):
    """Enlarges all the small feature maps so far, reduces all the large ones, and appends one to each list."""

    def __init__(self, config: SPBPConfig, earlier: int) -> None:
        super().__init__()
        features, self.scale = config.features, config.scale
        self.squeeze_low, self.squeeze_high = (
            nn.Conv2d((earlier + 1) * features, features, 1) if earlier else nn.Identity() for _ in range(2)
        )
        self.up = nn.Conv2d(features, features * self.scale**2, 3, padding=1)
        self.down = nn.Conv2d(features, features, 3, stride=self.scale, padding=1)

    def forward(self, low: list[Tensor], high: list[Tensor], activation: nn.Module) -> None:
        high.append(F.pixel_shuffle(activation(self.up(self.squeeze_low(torch.cat(low, 1)))), self.scale))
        low.append(self.down(self.squeeze_high(torch.cat(high, 1))))


def _prelu() -> nn.PReLU:
    return nn.PReLU(init=0.2)


def _mean_shift(level: float) -> nn.Conv2d:
    """A full 3x3 matrix and not a constant, because the authors' training changed it."""
    shift = nn.Conv2d(3, 3, 1)
    shift.load_state_dict({"weight": torch.eye(3).view(3, 3, 1, 1), "bias": level * torch.tensor(_MEAN_COLOUR)})
    return shift
