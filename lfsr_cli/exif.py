"""The little of EXIF that lfsr acts on."""

import contextlib
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import ExifTags, Image

ORIENTATION = ExifTags.Base.Orientation
_DESCRIPTIVE = [ExifTags.Base[name] for name in ("Make", "Model", "DateTime", "Artist", "Copyright")]
_SETTINGS = {
    "make": ExifTags.Base.Make,
    "model": ExifTags.Base.Model,
    "taken": ExifTags.Base.DateTimeOriginal,
    "exposure_seconds": ExifTags.Base.ExposureTime,
    "iso": ExifTags.Base.ISOSpeedRatings,
    "f_number": ExifTags.Base.FNumber,
    "focal_length_mm": ExifTags.Base.FocalLength,
}


def _tags(exif: bytes | None) -> dict[int, Any]:
    tags = Image.Exif()
    with contextlib.suppress(SyntaxError, ValueError, struct.error):  # other programs ignore broken EXIF too
        tags.load(exif or b"")
        return {**tags, **tags.get_ifd(ExifTags.IFD.Exif)}
    return {}


def orientation(exif: bytes | None) -> int:
    value = _tags(exif).get(ORIENTATION, 1)
    return value if value in range(1, 9) else 1


def camera_settings(exif: bytes | None) -> dict[str, str | float]:
    tags = _tags(exif)
    found = {
        name: tags[tag] for name, tag in _SETTINGS.items() if tag in tags and not isinstance(tags[tag], tuple | bytes)
    }
    return {
        name: value if isinstance(value, str | int) else float(value) for name, value in found.items() if value == value
    }


def without_turn(exif: bytes | None) -> bytes:
    tags = Image.Exif()
    tags.load(exif or b"")
    tags[ORIENTATION] = 1
    return as_bytes(tags)


def descriptive_part(tags: Image.Exif) -> bytes | None:
    """Of a TIFF's tags, without those that say how its pixels are stored."""
    kept = Image.Exif()
    kept.update({tag: tags[tag] for tag in _DESCRIPTIVE if tag in tags})
    if settings := tags.get_ifd(ExifTags.IFD.Exif):
        kept[ExifTags.IFD.Exif] = {tag: value for tag, value in settings.items() if tag != ExifTags.IFD.Interop}
    return as_bytes(kept) if kept else None


def as_bytes(tags: Image.Exif) -> bytes:
    return tags.tobytes().removeprefix(b"Exif\0\0")


def made_by(make: str) -> bytes:
    tags = Image.Exif()
    tags[ExifTags.Base.Make] = make
    return as_bytes(tags)


def upright(array: np.ndarray, orientation: int, planes: Sequence[tuple[int, int]]) -> np.ndarray:
    """Applies an EXIF orientation to each plane, given as its row axis and its column axis."""
    for rows, columns in planes:
        array = array.swapaxes(rows, columns) if orientation >= 5 else array
        array = np.flip(array, (rows,) * (orientation in (3, 4, 7, 8)) + (columns,) * (orientation in (2, 3, 6, 7)))
    return array
