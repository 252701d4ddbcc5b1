"""The sizes of an M2MT-Net."""

from dataclasses import dataclass

LEAK = 0.2
HEADS = 8


@dataclass(frozen=True)
class M2MTConfig:
    scale: int = 4
    blocks: int = 8
    channels: int = 48
    """The paper's C, which counts the features of one pixel in one view. It is a multiple of the heads."""
    correlation_width: int = 128
    """The paper's D, which counts the features of one pixel with its views merged."""
    views_per_side: int = 5
    ablation: str | None = None
    """The value of an `Ablation`."""


PUBLISHED = {2: M2MTConfig(2, blocks=9), 4: M2MTConfig(4, blocks=8)}
