"""M2MT-Net as a whole: how it runs, what it says of itself, and how it is loaded and trained."""

from dataclasses import replace
from typing import Any, ClassVar, Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lfsr_cli.errors import UsageError
from lfsr_cli.models.devices import is_ampere_or_later
from lfsr_cli.models.hardware import Hardware
from lfsr_cli.models.m2mt import published_layout
from lfsr_cli.models.m2mt.config import HEADS, PUBLISHED, M2MTConfig
from lfsr_cli.models.m2mt.layers import AblatedBlock, Block, ConvStack, Tail, without_margin
from lfsr_cli.models.network import BuiltInNetwork, Colour, Description, Network, Size
from lfsr_cli.models.options import precisions_for
from lfsr_cli.models.tensor_names import State

_TILE = 216  # An Illum frame takes nine such tiles, and under 2 GB.
_FEWEST_CHANNELS = 2 * HEADS
_KEY_OF_ABLATION = "first.convs.0.weight"  # An ablation has no published layout, and is stored under our own names.


class M2MT(BuiltInNetwork):
    title = "M2MT-Net"
    trains_on_views = True
    # Detail is about a tenth of brightness, so the first filters get a gain on it, and the last layer a small one.
    gains: ClassVar = {"first.convs.0": (8.0, 1.0), "tail.taps": (0.1, 0.1)}

    def __init__(self, config: M2MTConfig) -> None:
        super().__init__()
        self.config = config
        features = config.views_per_side**2 * config.channels
        self.description = Description(
            scale=config.scale,
            views=config.views_per_side,
            colour=Colour.LUMA,
            tile=_TILE,
            overlap=8,
            bytes_a_pixel=(18 * features, 72 * features),
            precisions=precisions_for(config.channels, config.correlation_width, has_kernels=not config.ablation),
            patches_at_once=8,
            fused_products=2 * config.views_per_side**4 * config.channels * config.blocks,
        )
        self.first: nn.Module = ConvStack(1, config.channels, depth=1, bias=False)
        self.head: nn.Module = ConvStack(config.channels, config.channels, depth=3, bias=False)
        self.blocks = nn.ModuleList((AblatedBlock if config.ablation else Block)(config) for _ in range(config.blocks))
        self.tail: nn.Module = Tail(config.channels, config.scale)

    def detail(self, inputs: Tensor, window: int | None = None, margin: int = 0) -> Tensor:
        # bf16 has 129 values between 0.5 and 1, too few for the picture itself.
        with torch.autocast(inputs.device.type, enabled=False):
            x = self.first(inputs.flatten(1, 2)[..., None])
        x = features = self.head(x)
        # Each 3x3 convolution that follows needs one more pixel: the tail has one, and the end of a block three.
        tail_margin = max(0, margin - 1)
        block_margin = max(0, margin - 4)
        for block in self.blocks:
            x = block(x, window, block_margin if block is self.blocks[-1] else 0)
        detail = self.tail(without_margin(x, tail_margin - block_margin) + without_margin(features, tail_margin))
        if tail_margin:
            detail = F.pad(detail, [self.config.scale * tail_margin] * 4)
        return detail.unflatten(1, inputs.shape[1:3])

    def prepared_for(self, hardware: Hardware) -> Network:
        if hardware.has_cpu_kernels:
            from lfsr_cli.models.kernels.cpu.substitution import with_cpu_kernels  # Numba is slow to import.

            return with_cpu_kernels(self, hardware.precision)
        network = hardware.channels_last_copy(self)
        if hardware.half_type and is_ampere_or_later(hardware.device):  # Triton leaves out earlier matrix units.
            from lfsr_cli.models.kernels.cuda.substitution import put_in_cuda_kernel

            put_in_cuda_kernel(network, hardware.half_type)
        return network

    @classmethod
    def recognises(cls, stored: State) -> bool:
        return published_layout.TELLING_KEY in stored or _KEY_OF_ABLATION in stored

    @classmethod
    def from_checkpoint(cls, stored: State, record: dict[str, Any]) -> tuple[Self, State]:
        if _KEY_OF_ABLATION in stored:
            return cls(M2MTConfig(**record["network"])), stored
        config, state = published_layout.imported(stored)
        if config.channels % HEADS:
            raise ValueError(f"{config.channels} channels do not divide among {HEADS} heads")
        # On the meta device no time goes into random weights, and none can survive the load.
        with torch.device("meta"):
            return cls(config), state

    def to_checkpoint(self, state: State, for_authors: bool) -> State:
        if not self.config.ablation:
            return published_layout.exported(self.config, state)
        if for_authors:
            raise UsageError("the authors' code has no ablations, so there is no .pth of one")
        return state

    @classmethod
    def untrained(cls, scale: int | None, size: Size) -> Self:
        if size.channels and (size.channels % HEADS or size.channels < _FEWEST_CHANNELS):
            raise UsageError(f"--channels must be {_FEWEST_CHANNELS} or more, and a multiple of the {HEADS} heads")
        asked = {"blocks": size.blocks, "channels": size.channels, "correlation_width": size.width}
        sizes: dict[str, Any] = {name: value for name, value in asked.items() if value}
        return cls(replace(PUBLISHED[scale or 2], ablation=size.ablation and str(size.ablation), **sizes))

    def initialise(self) -> None:
        for name, weight in self.named_parameters():
            if name.endswith("bias"):
                weight.zero_()
            elif name.endswith("leave.weight"):
                weight.mul_(0.3)
            elif name.startswith("head"):
                nn.init.kaiming_normal_(weight, 0.2)
        first, last = (self.get_parameter(f"{name}.weight") for name in self.gains)
        first.normal_(0, 0.2).sub_(0.8 * first.mean((2, 3), True))
        last.normal_(0, 0.003)

    def for_scale(self, scale: int) -> Self | None:
        """Each sub-pixel at 2x starts as the mean of the four that it covers at 4x."""
        if (self.config.scale, scale) != (4, 2):
            return None
        state = self.state_dict()
        by_sub_pixel = state["tail.expand.weight"].view(2, 2, 2, 2, self.config.channels, self.config.channels)
        state["tail.expand.weight"] = by_sub_pixel.mean((1, 3)).flatten(0, 2)
        state["tail.taps.weight"] = 0.3 * state["tail.taps.weight"]
        halved = type(self)(replace(self.config, scale=2))
        halved.load_state_dict(state)
        return halved
