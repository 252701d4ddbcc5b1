"""The options of `evaluate`."""

from dataclasses import dataclass
from enum import StrEnum
from numbers import Real
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from lfsr_cli.errors import UsageError
from lfsr_cli.models.options import Angular, Arithmetic, Device, Labels, ModelFiles, ModelName, Precision, Scale, Tta
from lfsr_cli.options import Choice, Many, Number, Option, Options, OrObject, PathName, Value

MATLAB_BICUBIC = "matlab-bicubic"


class Crop(NamedTuple):
    """A square by its top left pixel. With no `scene`, it is for each scene that has none of its own."""

    x: int
    y: int
    side: int
    scene: str | None = None

    def __str__(self) -> str:
        return f"{self.x},{self.y},{self.side}"


class _CropValue(Value):
    metavar = "[SCENE=]X,Y,SIDE"

    def is_several(self, given: Any) -> bool:
        return super().is_several(given) and not (isinstance(given, tuple) and given and isinstance(given[0], Real))

    def parse(self, given: Any) -> Crop:
        if isinstance(given, str):
            scene, _, numbers = given.rpartition("=")
            x, y, side = numbers.split(",")
            given = x, y, side, scene or None
        crop = Crop(*given)
        return Crop(Number(0).parse(crop.x), Number(0).parse(crop.y), Number(2).parse(crop.side), crop.scene)


class Protocol(StrEnum):
    BASICLFSR = "basiclfsr"
    UPSCALE = "upscale"


@dataclass(frozen=True, kw_only=True)
class EvaluateOptions(Options):
    heading = "Scoring and reports"

    scale: Scale = None
    models: Annotated[
        tuple[Any, ...],
        Option(
            f"Score this network: a name that `lfsr models` lists, a checkpoint file, or {MATLAB_BICUBIC}. "
            "It may be repeated.",
            Many(OrObject(ModelName(), ("state_dict",))),
            "--model -m",
        ),
    ] = ()
    model_file: ModelFiles = ()
    angular: Angular = None
    pred: Annotated[
        tuple[Any, ...],
        Option(
            "Also score these results, which another program made. It may be repeated.",
            Many(OrObject(PathName(), ("shape", "grid", "keys"))),
        ),
    ] = ()
    labels: Labels = ()
    protocol: Annotated[
        Protocol, Option("Score as the BasicLFSR toolbox does, or score what `upscale` writes.", Choice(Protocol))
    ] = Protocol.BASICLFSR
    tta: Tta = False
    consistency: Annotated[bool, Option("Also compare the disparity of each result with that of the truth.")] = False
    costs: Annotated[bool, Option("Add each network's parameters and operations to the table.")] = False
    crops: Annotated[
        tuple[Crop, ...],
        Option(
            "Show this square of the truth in figures and pages. It may be repeated.",
            Many(_CropValue()),
            "--crop",
            "where bicubic is worst",
        ),
    ] = ()
    save: Annotated[Path | None, Option("Write what each model makes into this folder.", PathName("FOLDER"))] = None
    device: Device = "auto"
    precision: Arithmetic = Precision.AUTO


@dataclass(frozen=True, kw_only=True)
class Degradation(Options):
    heading = "Degrading the input"

    blur: Annotated[
        float, Option("Blur the truth by this many pixels before it is reduced.", Number(0, 50, "SIGMA", whole=False))
    ] = 0
    noise: Annotated[
        float,
        Option(
            "Add this much noise, on a scale of 0 to 255, to the reduced views.", Number(0, 255, "SIGMA", whole=False)
        ),
    ] = 0
    seed: Annotated[int, Option("Draw the noise from this seed.", Number(0))] = 0


@dataclass(frozen=True, kw_only=True)
class SubmitOptions(Options):
    model: Annotated[str | None, Option("Use this checkpoint of yours.", ModelName(), "--model -m")] = None
    model_file: ModelFiles = ()
    tta: Tta = False
    device: Device = "auto"

    def check(self) -> None:
        if self.model is None:
            raise UsageError("a submission needs your own network; give its checkpoint as -m PATH")
