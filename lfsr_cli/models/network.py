"""What every network offers: a description of itself, and one way to call it."""

import copy
from dataclasses import dataclass
from enum import Enum
from typing import Any, ClassVar, Self

import torch.nn.functional as F
from torch import Tensor, nn

from lfsr_cli.geometry import sectors
from lfsr_cli.imaging.colour import GREY_WEIGHTS, to_studio_range
from lfsr_cli.models.hardware import Hardware
from lfsr_cli.models.options import Precision
from lfsr_cli.models.tensor_names import State

TRAINING_PATCH = 32
"""The side of the patches that networks for light fields are trained on, ours and the authors'."""


class Colour(Enum):
    LUMA = "studio-range luma"
    RGB = "RGB in 0..1"


@dataclass(frozen=True)
class Description:
    """All that the rest of lfsr knows of a network."""

    scale: int
    views: int
    """It takes this many views a side. That is 1 for a network that takes a single image."""
    colour: Colour
    tile: int
    """The longest side of the tiles that it is run on, unless the user says otherwise."""
    overlap: int
    """How many pixels neighbouring tiles share."""
    bytes_a_pixel: tuple[int, int] = (0, 0)
    """The memory that it needs for each pixel of a tile, in the CPU kernels and in plain torch."""
    smallest_input: int = 8
    """A smaller input is padded to this side. In less, it sees borders on both sides and shifts the brightness."""
    precisions: tuple[Precision, ...] = tuple(Precision)
    """Those that it is known to bear. It runs in another only if the user asks for that."""
    patches_at_once: int = 1
    """How many patches of the published test loop it may be given in one batch."""
    repeatable: bool = False
    """Whether it may run twice, for the square of its scale."""
    fuses: bool = False
    """Whether it makes one picture of up to `views` views a side, given as the planes of `geometry.sectors`."""
    is_outside: bool = False
    """Whether it is someone else's. It then runs under the published loop, and sees the views as they are stored."""
    fused_products: int = 0
    """Its multiply-adds for each input pixel that fvcore, and so its paper, does not count."""

    @property
    def takes_views(self) -> bool:
        return self.views > 1

    @property
    def planes(self) -> tuple[int, ...]:
        """The axes between the batch and the pixels, in what it takes: its views, and then its colours."""
        if self.fuses:
            return (sectors.PLANES,)
        views = (self.views, self.views) if self.takes_views else ()
        return (*views, 3) if self.colour == Colour.RGB else views

    def passes_for(self, scale: int) -> int | None:
        """Says how often it must run to enlarge by `scale`, or None if it cannot."""
        if scale == self.scale or (self.fuses and self.scale % scale == 0):  # Such a picture is reduced afterwards.
            return 1
        return 2 if self.repeatable and scale == self.scale**2 else None

    def area_for(self, scale: int) -> int:
        """Says how many times the input's pixels it works on, since a second pass takes the enlarged picture."""
        return sum(self.scale ** (2 * index) for index in range(self.passes_for(scale) or 1))

    def inputs_from(self, colours: Tensor) -> Tensor:
        """Makes a batch of one from its views in RGB, (U, V, H, W, 3)."""
        planes = colours.movedim(-1, 2) if self.colour == Colour.RGB else _studio_luma(colours)
        return planes.reshape(1, *self.planes, *planes.shape[-2:])

    def luma_of(self, outputs: Tensor) -> Tensor:
        """Gives the studio-range luma (U, V, H, W) of a batch of one."""
        luma = _studio_luma(outputs.movedim(-3, -1)) if self.colour == Colour.RGB else outputs
        return luma.reshape(self.views, self.views, *luma.shape[-2:])


class Network(nn.Module):
    """Maps (B, *planes, H, W) to (B, *planes, H s, W s), as its `description` lays out, or to RGB if it fuses views."""

    description: Description

    def forward(self, inputs: Tensor) -> Tensor:
        return bicubic_planes(inputs, self.description.scale) + self.detail(inputs)

    def detail(self, inputs: Tensor, window: int | None = None, margin: int = 0) -> Tensor:
        """Gives what the network adds to bicubic. It may ignore the two hints, which only save work.

        A network that fuses views gives its whole picture.
        With `window`, pixels need attend only within squares of about that side. The caller will drop a `margin` of
        so many input pixels, which may therefore come out wrong.
        """
        raise NotImplementedError

    def prepared_for(self, hardware: Hardware) -> "Network":
        """Gives the same network, made fast for inference there. This one is left as it is."""
        return copy.deepcopy(self).to(hardware.device)


@dataclass(frozen=True)
class Size:
    """What the user asked of a network that is to be trained. None stands for the published value."""

    blocks: int | None = None
    channels: int | None = None
    width: int | None = None
    ablation: str | None = None


class TrainableNetwork(Network):
    """A network that lfsr can train and save."""

    checkpoint_suffix: ClassVar[str] = ".safetensors"
    title: ClassVar[str]
    """Its name in messages."""
    trains_on_views: ClassVar[bool]
    """Whether its samples are light fields, and not photographs."""
    gains: ClassVar[dict[str, tuple[float, float]]]
    """The layers that are trained in other units: by name, the gain of the weights and that of each filter's mean."""
    fixed_layers: ClassVar[tuple[str, ...]] = ()
    """Training leaves these alone."""
    config: Any
    """A dataclass of its sizes, which goes into the record of a checkpoint."""

    def to_checkpoint(self, state: State, for_authors: bool) -> State:
        """Gives its tensors under the names by which they are stored. `for_authors` insists on the paper's own."""
        raise NotImplementedError

    def initialise(self) -> None:
        """Sets the weights from which training starts, in the units that `gains` implies."""
        raise NotImplementedError

    def for_scale(self, scale: int) -> Self | None:
        """Gives a start for training at another scale, or None if it has none."""
        return None


class BuiltInNetwork(TrainableNetwork):
    """A network that lfsr defines, and can therefore load from its tensors alone."""

    @classmethod
    def recognises(cls, stored: State) -> bool:
        """Tells whether a checkpoint's tensors are meant for this network, be they whole or not."""
        raise NotImplementedError

    @classmethod
    def from_checkpoint(cls, stored: State, record: dict[str, Any]) -> tuple[Self, State]:
        """Builds the network that the tensors call for, and gives them under its own names."""
        raise NotImplementedError

    @classmethod
    def untrained(cls, scale: int | None, size: Size) -> Self:
        """With no `scale` it takes its own usual one."""
        raise NotImplementedError


def bicubic_planes(planes: Tensor, scale: int) -> Tensor:
    """Enlarges the last two axes of (B, ..., H, W)."""
    enlarged = F.interpolate(planes.flatten(1, -3), scale_factor=scale, mode="bicubic")
    return enlarged.unflatten(1, planes.shape[1:-2])


def _studio_luma(colours: Tensor) -> Tensor:
    return to_studio_range(colours @ colours.new_tensor(GREY_WEIGHTS))
