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
_FORMS_HELP = (
    "Choose what to write. center is one ordinary picture, and views is a folder with a picture for each view. "
    "npy, h5 and mat are arrays, and mosaic and lenslet hold all the views in one image. video, animation, stereo, "
    "anaglyph and quilt are for looking at."
)


class Reversal(StrEnum):
    ROWS = "rows"
    COLUMNS = "columns"
    BOTH = "both"


@dataclass(frozen=True, kw_only=True)
class ReadOptions(Options):
    heading = "How the input is read"

    views: Annotated[
        int | Literal["all"] | None,
        Option(
            "Take only the N x N views in the middle of the grid.",
            Number(1, metavar="N|all", words={ALL: ALL}),
            is_setting=False,
        ),
    ] = None
    layout: Annotated[
        Form | None,
        Option(
            "Say how the input holds its views, if lfsr cannot tell: a file for each, none (a single picture), "
            "side by side, or interleaved pixel by pixel.",
            Choice(_LAYOUTS),
        ),
    ] = None
    grid: Annotated[
        tuple[int, int] | None,
        Option("Say how many rows and columns of views there are, if lfsr cannot tell.", Pair("UxV", "9x9", Number(1))),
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
            "Correct raw captures with the camera's calibration files, or with a capture of a white wall.",
            PathName(),
            default="any calibration files near the captures",
            is_setting=False,
        ),
    ] = None
    exposure: Annotated[
        float,
        Option(
            "Brighten raw captures by this many stops. A negative number darkens them.",
            Number(-5, 5, "EV", whole=False),
        ),
    ] = 0
    white_balance: Annotated[
        float | Literal["shot", "auto"],
        Option(
            "Take the white balance of raw captures from the camera (shot) or from the picture (auto), or set it for a "
            "light of this many kelvin.",
            Number(2000, 15_000, "shot|auto|KELVIN", words={"shot": "shot", "auto": "auto"}),
        ),
    ] = "shot"

    def check(self) -> None:
        if self.calibration and not self.calibration.exists():
            raise UsageError(f"{self.calibration}: no such file or folder for --calibration")


@dataclass(frozen=True, kw_only=True)
class PictureOptions(Options):
    heading = "How the output is written"

    image_format: Annotated[
        ImageFormat | None, Option("Write images in this format.", Choice(STILL_FORMATS), "--format -f", "png")
    ] = None
    quality: Annotated[int, Option("Write JPEG at this quality, from 1 to 100.", Number(1, 100))] = DEFAULT_QUALITY
    linear: Annotated[
        bool,
        Option("Write a TIFF of floats in linear light, which keeps a raw capture's highlights for a photo editor."),
    ] = False
    strip: Annotated[
        bool, Option("Leave out the metadata, including any location, and convert the colours to plain sRGB.")
    ] = False


@dataclass(frozen=True, kw_only=True)
class WriteOptions(PictureOptions):
    to: Annotated[Form | None, Option(_FORMS_HELP, Choice(_WRITTEN_FORMS))] = None
    image_format: Annotated[
        ImageFormat | None,
        Option("Write images in this format. The last two are for videos.", Choice(ImageFormat), "--format -f", "png"),
    ] = None

    @property
    def wants_images(self) -> bool:
        return self.linear or self.image_format is not None


@dataclass(frozen=True, kw_only=True)
class ConvertOptions(WriteOptions):
    to: Annotated[
        Form | None,
        Option(
            f"{_FORMS_HELP} preview is the thumbnail that the camera stored, and the last two are BasicLFSR's files.",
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
