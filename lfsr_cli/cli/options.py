"""Arguments and options, each declared once for all the commands that take it."""

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from lfsr_cli.errors import UsageError
from lfsr_cli.forms import Form, ImageFormat, Layout, named

if TYPE_CHECKING:
    from lfsr_cli.formats.reading import ReadOptions

Inputs = Annotated[
    list[Path],
    Argument(metavar="INPUT", help="Files, folders of views, or folders of these; - reads a list from stdin."),
]
Out = Annotated[
    Path, Option("--out", "-o", metavar="OUT", help="A folder, or for one input a file with its extension.")
]
To = Annotated[Form | None, Option("--to", help="The form to write; center is the central view, as one picture.")]
Format = Annotated[
    str | None, Option("--format", "-f", metavar="|".join(ImageFormat), help="The format of images.  [default: png]")
]
Views = Annotated[str | None, Option(metavar="N|all", help="Take only the central N x N views.")]
InputLayout = Annotated[Layout | None, Option("--layout", help="What the input is, where it does not show.")]
Grid = Annotated[str | None, Option(metavar="UxV", help="Rows and columns of views, where they do not show.")]
Calibration = Annotated[
    Path | None, Option(metavar="PATH", help="White images for raw captures.  [default: those beside them]")
]
Recursive = Annotated[bool, Option("--recursive", "-r", help="Search folders at every depth.")]
Strip = Annotated[bool, Option("--strip", help="Leave out EXIF and the colour profile.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace outputs that exist.")]

Scale = Annotated[int | None, Option("--scale", "-s", metavar="2|4", help="[default: 2, or the checkpoint's]")]
Model = Annotated[str, Option("--model", "-m", metavar="MODEL", help="A name from `lfsr models`, or a checkpoint.")]
ModelList = Annotated[
    list[str] | None, Option("--model", "-m", metavar="MODEL", help="A name or a checkpoint. May be repeated.")
]
ModelFiles = Annotated[
    list[Path] | None,
    Option("--model-file", metavar="FILE.py", help="Run this BasicLFSR-style code for the checkpoint in -m."),
]
Chroma = Annotated[
    str,
    Option(metavar="auto|bicubic|guided|network", help="How colour is enlarged; network is best and 3 times slower."),
]
Tta = Annotated[bool, Option("--tta", help="Average over 8 flips and transposes: a little better, 8 times slower.")]
Device = Annotated[str, Option(metavar="auto|cpu|cuda[:N]|mps", help="Where the network runs.")]
Precision = Annotated[
    str, Option(metavar="auto|fp32|int16|bf16|fp16", help="The network's arithmetic; auto is the fastest.")
]
Tile = Annotated[str, Option(metavar="auto|N", help="The longest side of a tile; smaller takes less memory.")]

Json = Annotated[bool, Option("--json", help="Print one JSON document.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Print only warnings and errors.")]
Verbose = Annotated[bool, Option("--verbose", "-v", help="Print details, and tracebacks with errors.")]


def reading(
    layout: Layout | None, grid: str | None, views: str | None, calibration: Path | None, raw_views: int | None = None
) -> "ReadOptions":
    from lfsr_cli.formats.reading import ReadOptions

    if calibration is not None and not calibration.exists():
        raise UsageError(f"{calibration}: no such file or folder for --calibration")
    return ReadOptions(
        layout,
        pair(grid, "--grid") if grid else None,
        count_or("all", views, "--views"),
        calibration,
        None if views else raw_views,
    )


def inputs(given: list[Path]) -> list[Path]:
    """`-` stands for the paths on stdin, one a line or ended by NUL."""
    paths = [path for path in given if str(path) != "-"]
    if len(paths) < len(given):
        text = sys.stdin.buffer.read().decode("utf-8-sig", "surrogateescape")
        names = text.split("\0") if "\0" in text else map(str.strip, text.splitlines())
        paths += [Path(name) for name in names if name.strip()]
    return paths


def image_format(text: str | None) -> ImageFormat | None:
    return named(ImageFormat, text)


def count_or(word: str, text: str | None, option: str) -> int | None:
    """A positive whole number, or None for `word`."""
    if text is None or text == word:
        return None
    if not text.isdecimal() or int(text) < 1:
        raise UsageError(f"{option} takes a positive whole number or '{word}', not {text!r}")
    return int(text)


def point(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"(\d+), ?(\d+)", text)):
        raise UsageError(f"--at takes a pixel's column and row such as 120,80, not {text!r}")
    return int(match[1]), int(match[2])


def pair(text: str, option: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"([1-9]\d*)[xX]([1-9]\d*)", text)):
        raise UsageError(f"{option} takes two whole numbers such as 9x9, not {text!r}")
    return int(match[1]), int(match[2])
