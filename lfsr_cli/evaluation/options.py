"""The options of `evaluate`."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from lfsr_cli.models.options import Arithmetic, Device, ModelFiles, ModelList, Precision, Scale, Tta
from lfsr_cli.options import Choice, Many, Number, Option, Options, PathName


class Protocol(StrEnum):
    BASICLFSR = "basiclfsr"
    UPSCALE = "upscale"


@dataclass(frozen=True, kw_only=True)
class EvaluateOptions(Options):
    scale: Scale = None
    models: ModelList = ()
    model_file: ModelFiles = ()
    pred: Annotated[
        tuple[Path, ...], Option("Score this output of another method too. It may be repeated.", Many(PathName()))
    ] = ()
    protocol: Annotated[
        Protocol, Option("Score as the BasicLFSR toolbox does, or score what `upscale` writes.", Choice(Protocol))
    ] = Protocol.BASICLFSR
    tta: Tta = False
    consistency: Annotated[bool, Option("Also compare the disparity of each result with that of the truth.")] = False
    device: Device = "auto"
    precision: Arithmetic = Precision.AUTO


@dataclass(frozen=True, kw_only=True)
class Degradation(Options):
    blur: Annotated[
        float, Option("Blur the truth by this many pixels before it is reduced.", Number(0, 50, "SIGMA", whole=False))
    ] = 0
    noise: Annotated[
        float,
        Option("Add this much noise, in 1/255, to each channel after that.", Number(0, 255, "SIGMA", whole=False)),
    ] = 0
    seed: Annotated[int, Option("Draw the noise from this seed.", Number(0))] = 0
