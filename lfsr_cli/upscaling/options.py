"""The options of upscaling."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated

from lfsr_cli.models.catalogue import AUTO
from lfsr_cli.models.options import Angular, Arithmetic, Device, Model, ModelFiles, Precision, Scale, Tta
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
    scale: Scale = None
    model: Model = AUTO
    tta: Tta = False
    chroma: Annotated[
        Chroma, Option("Enlarge colour in this way; network is the best, and 3 times slower.", Choice(Chroma))
    ] = Chroma.AUTO
    strength: Annotated[
        float,
        Option(
            "Remove this share of the grain; less than 1 keeps a noisy capture from looking waxy.",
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
            "Work in tiles of at most this side; smaller ones take less memory.",
            Number(SMALLEST_TILE, metavar="auto|N", words={"auto": None}),
            default="auto",
            is_setting=False,
        ),
    ] = None
