"""Still in plain torch: how it runs, what it says of itself, and how it is loaded and trained."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lfsr_cli.errors import UsageError
from lfsr_cli.geometry.sectors import CHROMA_SECTORS, LUMA_SECTORS, MOST_VIEWS, PLANES, TO_OPPONENT
from lfsr_cli.models.hardware import Hardware
from lfsr_cli.models.network import BuiltInNetwork, Colour, Description, Network, Size
from lfsr_cli.models.options import precisions_for
from lfsr_cli.models.tensor_names import State, count_keys

_SCALE = 4
_STAGES = 3
_FEATURES = PLANES - 2 + 20
_MOST_DISPARITY = 2.5  # It has seen no more, and beyond that only the fraction of a pixel matters.
# These bring the differences between sectors, the texture and the result to about the same size.
_DIFFERENCE_GAIN, _TEXTURE_GAIN, _DETAIL_GAIN = 12, 6, 6


@dataclass(frozen=True)
class StillConfig:
    channels: int = 64
    blocks: int = 2
    """It has so many in each of its three stages."""


class Still(BuiltInNetwork):
    """Between its stages it looks at the sectors again, and decides how far to trust each."""

    title = "Still"
    trains_on_views = False
    gains: ClassVar = {}

    def __init__(self, config: StillConfig) -> None:
        super().__init__()
        self.config = config
        self.description = Description(
            _SCALE,
            MOST_VIEWS,
            Colour.RGB,
            tile=256,
            overlap=16,
            bytes_a_pixel=(60 * config.channels,) * 2,
            precisions=precisions_for(config.channels),
            fuses=True,
        )
        channels = config.channels
        self.enter = nn.Conv2d(_FEATURES, channels, 1)
        self.stages = nn.ModuleList(
            nn.Sequential(*(Block(channels) for _ in range(config.blocks))) for _ in range(_STAGES)
        )
        self.values = nn.ModuleList(nn.Conv2d(_FEATURES, channels, 1, bias=False) for _ in range(_STAGES - 1))
        self.gates = nn.ModuleList(nn.Conv2d(channels, channels, 1) for _ in range(_STAGES - 1))
        self.leave: nn.Module = nn.Conv2d(channels, 3 * _SCALE**2, 3, padding=1)

    def forward(self, inputs: Tensor) -> Tensor:
        mean_view, features = _features(inputs)
        x = self.stages[0](self.enter(features))
        for stage, value, gate in zip(self.stages[1:], self.values, self.gates, strict=True):
            x = stage(torch.addcmul(x, value(features), gate(x).sigmoid(), value=2))
        detail = F.pixel_shuffle(self.leave(x).float().contiguous(), _SCALE)
        opponent = F.interpolate(F.pixel_shuffle(mean_view, 2), scale_factor=2, mode="bilinear") + detail / _DETAIL_GAIN
        with torch.autocast(inputs.device.type, enabled=False):
            to_rgb = opponent.new_tensor(np.linalg.inv(TO_OPPONENT))
            return (to_rgb @ opponent.flatten(2)).view(opponent.shape)

    def detail(self, inputs: Tensor, window: int | None = None, margin: int = 0) -> Tensor:
        return self(inputs)

    def prepared_for(self, hardware: Hardware) -> Network:
        if not hardware.has_cpu_kernels:
            return hardware.channels_last_copy(self)
        from lfsr_cli.models.kernels.cpu.residual_blocks import with_cpu_kernels  # Numba is slow to import.

        return with_cpu_kernels(self, hardware.precision)

    @classmethod
    def recognises(cls, stored: State) -> bool:
        return "enter.weight" in stored and "gates.0.weight" in stored

    @classmethod
    def from_checkpoint(cls, stored: State, record: dict[str, Any]) -> tuple[Self, State]:
        return cls(
            StillConfig(len(stored["enter.weight"]), count_keys(stored, r"stages\.0\.\d+\.first\.weight"))
        ), stored

    def to_checkpoint(self, state: State, for_authors: bool) -> State:
        return state

    @classmethod
    def untrained(cls, scale: int | None, size: Size) -> Self:
        if size.width or size.ablation or scale not in (None, _SCALE):
            raise UsageError("still is trained at 4x, which serves 2x too, and has no --width or --ablation")
        usual = StillConfig()
        return cls(StillConfig(size.channels or usual.channels, size.blocks or usual.blocks))

    def initialise(self) -> None:
        """It starts out close to the mean of the views."""
        for name, weight in self.named_parameters():
            if name.endswith("second.weight"):
                weight.mul_(0.3)
        self.get_parameter("leave.weight").mul_(0.05)
        self.get_parameter("leave.bias").zero_()


class Block(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first, self.second = (nn.Conv2d(channels, channels, 3, padding=1) for _ in range(2))

    def forward(self, x: Tensor) -> Tensor:
        return x + self.second(F.relu_(self.first(x)))


def _features(inputs: Tensor) -> tuple[Tensor, Tensor]:
    """Gives the mean of the sectors as (B, 3 x 4, H, W), and what the layers see."""
    disparity, reach = inputs[:, -2:-1], inputs[:, -1:]
    colours = inputs[:, :-2].unflatten(1, (-1, 4)).split([LUMA_SECTORS, CHROMA_SECTORS, CHROMA_SECTORS], 1)
    means = [sectors[:, :CHROMA_SECTORS].mean(1, keepdim=True) for sectors in colours]
    differences = [
        (_DIFFERENCE_GAIN * (sectors - mean)).flatten(1, 2) for sectors, mean in zip(colours, means, strict=True)
    ]
    mean_view = torch.cat(means, 1)
    smooth = F.avg_pool2d(F.pad(mean_view.mean(2), [1] * 4, "replicate"), 3, 1)
    disagreement = differences[0].abs().mean(1, keepdim=True)
    features = [
        *differences,
        (_TEXTURE_GAIN * (mean_view - smooth[:, :, None])).flatten(1, 2),
        smooth,
        0.3 * (disagreement + 0.003).log() + 0.6,
        0.3 * reach - 0.9,
        0.4 * disparity.abs().clamp(max=_MOST_DISPARITY),
        # The fraction of a pixel says which places the views sample between those of the central one.
        0.3 * (math.tau * disparity).sin(),
        0.3 * (math.tau * disparity).cos(),
    ]
    return mean_view.flatten(1, 2), torch.cat(features, 1).contiguous(memory_format=torch.channels_last)
