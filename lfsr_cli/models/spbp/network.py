"""SPBP in plain torch: how it runs, what it says of itself, and how it is loaded and trained."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lfsr_cli.errors import UsageError
from lfsr_cli.models.hardware import Hardware
from lfsr_cli.models.network import BuiltInNetwork, Colour, Description, Network, Size, bicubic_planes
from lfsr_cli.models.options import precisions_for
from lfsr_cli.models.spbp import published_layout
from lfsr_cli.models.tensor_names import State, count_keys, inverted, renamed

_MEAN_COLOUR = (0.4488, 0.4371, 0.4040)


@dataclass(frozen=True)
class SPBPConfig:
    """S has 16 features and 1 group, M has 16 and 10, L has 32 and 10."""

    scale: int = 2
    features: int = 32
    groups: int = 10


class SPBP(BuiltInNetwork):
    """Its layers work in 0..255, as the authors' checkpoints do."""

    title = "SPBP"
    trains_on_views = False
    gains: ClassVar = {"first": (4 / 255, 4 / 255), "tail.5": (25.5, 25.5)}
    fixed_layers = ("subtract_mean", "add_mean")

    def __init__(self, config: SPBPConfig) -> None:
        super().__init__()
        self.config = config
        maps = (config.groups + 1) * config.features
        self.description = Description(
            config.scale,
            views=1,
            colour=Colour.RGB,
            tile=288,
            overlap=12,
            bytes_a_pixel=(22 * maps, 46 * maps),
            precisions=precisions_for(config.features, has_kernels=config.scale == 2),
            repeatable=True,
        )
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

    def detail(self, inputs: Tensor, window: int | None = None, margin: int = 0) -> Tensor:
        with torch.autocast(inputs.device.type, enabled=False):
            centred = self.subtract_mean(255 * inputs.contiguous(memory_format=torch.channels_last))
        residual = self.residual(centred).float()
        with torch.autocast(inputs.device.type, enabled=False):
            # The paper adds the mean back to the enlarged sum, and once trained its two shifts do not quite cancel.
            drift = self.add_mean(centred) / 255 - inputs
            return bicubic_planes(drift, self.config.scale) + F.conv2d(residual, self.add_mean.weight / 255)

    def residual(self, centred: Tensor) -> Tensor:
        with torch.autocast(centred.device.type, enabled=False):
            first = self.first(centred)
        low: list[Tensor] = [self.head(first)]
        high: list[Tensor] = []
        for group in self.groups:
            group(low, high, self.group_activation)
        return self.tail(torch.cat(low[1:], 1))

    def prepared_for(self, hardware: Hardware) -> Network:
        if not hardware.has_cpu_kernels:
            return hardware.channels_last_copy(self)
        from lfsr_cli.models.kernels.cpu.back_projection import with_cpu_kernels  # Numba is slow to import.

        return with_cpu_kernels(self, hardware.precision)

    @classmethod
    def recognises(cls, stored: State) -> bool:
        return published_layout.TELLING_KEY in stored

    @classmethod
    def from_checkpoint(cls, stored: State, record: dict[str, Any]) -> tuple[Self, State]:
        expanded, features = stored[published_layout.TELLING_KEY].shape[:2]
        groups = count_keys(stored, published_layout.KEY_OF_EACH_GROUP)
        config = SPBPConfig(math.isqrt(expanded // features), features, groups)
        return cls(config), renamed(stored, published_layout.layers(groups))

    def to_checkpoint(self, state: State, for_authors: bool) -> State:
        return renamed(state, inverted(published_layout.layers(self.config.groups)))

    @classmethod
    def untrained(cls, scale: int | None, size: Size) -> Self:
        large = SPBPConfig()
        if size.width or size.ablation or scale not in (None, large.scale):
            raise UsageError("SPBP is trained at 2x, and has no --width or --ablation")
        return cls(SPBPConfig(large.scale, size.channels or large.features, size.blocks or large.groups))

    def initialise(self) -> None:
        for name, weight in self.named_parameters():
            if weight.requires_grad and name.endswith("bias"):
                weight.zero_()
            elif weight.requires_grad and weight.ndim == 4:
                nn.init.kaiming_normal_(weight, 0.6)
        self.get_parameter("tail.5.weight").normal_(0, 0.007)


class BackProjection(nn.Module):
    """Enlarges all the small feature maps so far, reduces all the large ones, and appends one to each list."""

    def __init__(self, config: SPBPConfig, earlier: int) -> None:
        super().__init__()
        features = config.features
        self.scale = config.scale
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
    """It is a full 3x3 matrix and not a constant, because the authors' training changed it."""
    shift = nn.Conv2d(3, 3, 1)
    shift.load_state_dict({"weight": torch.eye(3).view(3, 3, 1, 1), "bias": level * torch.tensor(_MEAN_COLOUR)})
    return shift
