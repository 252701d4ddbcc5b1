"""The options that say how inputs are read and how light fields are written."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Literal

from lfsr_cli.errors import UsageError
from lfsr_cli.forms import SHOWN_FORMS, STILL_FORMATS, TOOLBOX_FORMS, Form, ImageFormat
from lfsr_cli.options import Choice, Number, Option, Options, Pair, PathName, Text

ALL: Literal["all"] = "all"
DEFAULT_QUALITY = 95
_LAYOUTS = {"views": Form.VIEWS, "single": Form.IMAGE, "mosaic": Form.MOSAIC, "lenslet": Form.LENSLET}
_WRITTEN_FORMS = (
    *(Form.VIEWS, Form.CENTER, Form.NPY, Form.H5, Form.MAT),
    *(Form.MOSAIC, Form.LENSLET, *SHOWN_FORMS),
)


class Reversal(StrEnum):
    ROWS = "rows"
    COLUMNS = "columns"
    BOTH = "both"


@dataclass(frozen=True, kw_only=True)
class ReadOptions(Options):
    views: Annotated[
        int | Literal["all"] | None,
        Option("Take only the central N x N views.", Number(1, metavar="N|all", words={ALL: ALL}), is_setting=False),
    ] = None
    layout: Annotated[Form | None, Option("Say what the input is, where it does not show.", Choice(_LAYOUTS))] = None
    grid: Annotated[
        tuple[int, int] | None,
        Option("Give the rows and columns of views, where they do not show.", Pair("UxV", "9x9", Number(1))),
    ] = None
    variable: Annotated[
        str | None, Option("Read the array of this name, in a file that holds several.", Text("NAME"))
    ] = None
    reverse: Annotated[
        Reversal | None,
        Option("Reverse the order of the views, for a light field that was stored backwards.", Choice(Reversal)),
    ] = None
    calibration: Annotated[
        Path | None,
        Option(
            "Decode raw captures with these white images, or with this photograph of a white wall.",
            PathName(),
            default="the white images beside them",
            is_setting=False,
        ),
    ] = None
    exposure: Annotated[
        float, Option("Brighten raw captures by this many stops, or darken them.", Number(-5, 5, "EV", whole=False))
    ] = 0
    white_balance: Annotated[
        float | Literal["shot", "auto"],
        Option(
            "Balance raw captures as the camera did, from the picture, or for a light of this many kelvin.",
            Number(2000, 15_000, "shot|auto|KELVIN", words={"shot": "shot", "auto": "auto"}),
        ),
    ] = "shot"

    def check(self) -> None:
        if self.calibration and not self.calibration.exists():
            raise UsageError(f"{self.calibration}: no such file or folder for --calibration")


@dataclass(frozen=True, kw_only=True)
class PictureOptions(Options):
    image_format: Annotated[
        ImageFormat | None, Option("Write images in this format.", Choice(STILL_FORMATS), "--format -f", "png")
    ] = None
    quality: Annotated[int, Option("Compress JPEG to this quality.", Number(1, 100))] = DEFAULT_QUALITY
    linear: Annotated[
        bool, Option("Write TIFF as floats in linear light, in which a raw capture's highlights go above white.")
    ] = False
    strip: Annotated[
        bool, Option("Leave out EXIF and XMP, with any location, and convert the colours to plain sRGB.")
    ] = False


@dataclass(frozen=True, kw_only=True)
class WriteOptions(PictureOptions):
    to: Annotated[
        Form | None, Option("Write this form; center is the central view as one picture.", Choice(_WRITTEN_FORMS))
    ] = None
    image_format: Annotated[
        ImageFormat | None,
        Option("Write images in this format; gif and mp4 are for videos.", Choice(ImageFormat), "--format -f", "png"),
    ] = None

    @property
    def wants_images(self) -> bool:
        return self.linear or self.image_format is not None


@dataclass(frozen=True, kw_only=True)
class ConvertOptions(WriteOptions):
    to: Annotated[
        Form | None,
        Option(
            "Write this form; center is the central view as one picture, and preview is a capture's own thumbnail.",
            Choice([*_WRITTEN_FORMS, Form.PREVIEW, *TOOLBOX_FORMS]),
        ),
    ] = None
    scale: Annotated[
        int | None, Option("For BasicLFSR's files, reduce this many times.", Choice((2, 4)), "--scale -s", "4")
    ] = None

    def check(self) -> None:
        if self.scale and self.to not in TOOLBOX_FORMS:
            raise UsageError("convert takes -s only for BasicLFSR's files; `lfsr upscale` enlarges")
        if self.wants_images and self.to in TOOLBOX_FORMS:
            raise UsageError(f"--to {self.to} is no image, so -f does not apply, nor --linear; leave out one")
