"""The options of upscaling."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated

from lfsr_cli.models.catalogue import AUTO
from lfsr_cli.models.options import HARDWARE, Angular, Arithmetic, Device, Model, ModelFiles, Precision, Scale, Tta
from lfsr_cli.options import Choice, Number, Option, Options

SMALLEST_TILE = 16
CAPTURE_VIEWS = 5
"""So many views a side are decoded from a raw capture for M2MT-Net, unless the user asks for others."""


class Chroma(StrEnum):
    AUTO = "auto"
    BICUBIC = "bicubic"
    GUIDED = "guided"
    NETWORK = "network"


@dataclass(frozen=True, kw_only=True)
class UpscaleOptions(Options):
    heading = "How it is enlarged"

    scale: Scale = None
    model: Model = AUTO
    tta: Tta = False
    chroma: Annotated[
        Chroma,
        Option("Enlarge the colour in this way. The best is network, which takes 3 times as long.", Choice(Chroma)),
    ] = Chroma.AUTO
    strength: Annotated[
        float,
        Option(
            "Remove this share of the grain. Try 0.5 if a noisy capture comes out looking waxy.",
            Number(0, 1, "0..1", whole=False),
        ),
    ] = 1
    model_file: ModelFiles = ()
    angular: Angular = None
    device: Device = "auto"
    precision: Arithmetic = Precision.AUTO
    tile: Annotated[
        int | None,
        Option(
            "Work on squares of at most this many pixels a side. Smaller ones take less memory.",
            Number(SMALLEST_TILE, metavar="auto|N", words={"auto": None}),
            default="auto",
            heading=HARDWARE,
            is_setting=False,
        ),
    ] = None
