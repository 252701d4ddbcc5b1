"""Arguments and options, each declared once for all the commands that take it."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from lfsr_cli.errors import UsageError
from lfsr_cli.formats.forms import Form, ImageFormat, Layout

if TYPE_CHECKING:
    from lfsr_cli.formats.table import ReadOptions

Inputs = Annotated[list[Path], Argument(metavar="INPUT...", help="Files, folders of views, or folders of these.")]
Out = Annotated[
    Path, Option("--out", "-o", metavar="OUT", help="A folder, or for one input a file with its extension.")
]
To = Annotated[Form | None, Option("--to", help="The form to write.")]
Format = Annotated[ImageFormat | None, Option("--format", "-f", help="The format of images.  [default: png]")]
Views = Annotated[str | None, Option(metavar="N|all", help="Take only the central N x N views.")]
InputLayout = Annotated[Layout | None, Option("--layout", help="What the input is, where it does not show.")]
Grid = Annotated[str | None, Option(metavar="UxV", help="Rows and columns of views, where they do not show.")]
Calibration = Annotated[
    Path | None, Option(metavar="PATH", help="White images for raw captures.  [default: those beside them]")
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace outputs that exist.")]

Scale = Annotated[int | None, Option("--scale", "-s", metavar="2|4", help="[default: 2, or the checkpoint's]")]
Model = Annotated[str, Option("--model", "-m", metavar="MODEL", help="A name from `lfsr models`, or a checkpoint.")]
Tta = Annotated[bool, Option("--tta", help="Average over 8 flips and transposes: a little better, 8 times slower.")]
Device = Annotated[str, Option(metavar="auto|cpu|cuda[:N]|mps", help="Where the network runs.")]
Precision = Annotated[str, Option(metavar="auto|fp32|bf16|fp16", help="The network's arithmetic.")]
Tile = Annotated[str, Option(metavar="auto|N", help="The longest side of a tile; smaller takes less memory.")]

Json = Annotated[bool, Option("--json", help="Print one JSON document.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Print only warnings and errors.")]
Verbose = Annotated[bool, Option("--verbose", "-v", help="Print details, and tracebacks with errors.")]


def reading(
    layout: Layout | None, grid: str | None, views: str | None, calibration: Path | None, raw_views: int | None = None
) -> "ReadOptions":
    from lfsr_cli.formats.table import ReadOptions

    if calibration is not None and not calibration.exists():
        raise UsageError(f"{calibration}: no such file or folder for --calibration")
    return ReadOptions(
        layout, pair(grid, "--grid"), count_or("all", views, "--views"), calibration, None if views else raw_views
    )


def count_or(word: str, text: str | None, option: str) -> int | None:
    """A positive whole number, or None for `word`."""
    if text is None or text == word:
        return None
    if not text.isdecimal() or int(text) < 1:
        raise UsageError(f"{option} takes a positive whole number or '{word}', not {text!r}")
    return int(text)


def pair(text: str | None, option: str) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"([1-9]\d*)[xX]([1-9]\d*)", text)):
        raise UsageError(f"{option} takes two whole numbers such as 9x9, not {text!r}")
    return int(match[1]), int(match[2])
