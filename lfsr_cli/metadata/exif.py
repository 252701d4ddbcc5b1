"""The parts of EXIF that lfsr acts on. It is passed around as bytes, in the layout of a TIFF file."""

import contextlib
import math
import re
import struct
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from PIL import ExifTags, Image

ORIENTATION = ExifTags.Base.Orientation
DIRECTORIES = (ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo)
DESCRIPTIVE = [
    ExifTags.Base[name] for name in ("ImageDescription", "Make", "Model", "DateTime", "Artist", "Rating", "Copyright")
]
_TELLTALE = re.compile(r"GPS|Serial|UniqueID|MakerNote|Private|XML|Offset$|Unknown")
_LONGEST_CODE = 4  # Binary values up to this long are codes, such as a version. Longer ones could hold anything.
_SETTINGS = {
    "make": ExifTags.Base.Make,
    "model": ExifTags.Base.Model,
    "taken": ExifTags.Base.DateTimeOriginal,
    "exposure_seconds": ExifTags.Base.ExposureTime,
    "iso": ExifTags.Base.ISOSpeedRatings,
    "f_number": ExifTags.Base.FNumber,
    "focal_length_mm": ExifTags.Base.FocalLength,
}


class _Text(str):
    """Pillow reads text as Latin-1 but writes it as ASCII, which would spoil a name in UTF-8. This keeps its bytes."""

    def encode(self, encoding: str = "", errors: str = "") -> bytes:
        return super().encode("latin-1", "replace")


def parsed(exif: bytes | None) -> Image.Exif:
    """Broken EXIF counts as none, as it does in other programs."""
    tags = Image.Exif()
    with contextlib.suppress(SyntaxError, ValueError, struct.error):
        tags.load(exif or b"")
        for directory in DIRECTORIES:
            tags.get_ifd(directory)
        return tags
    return Image.Exif()


def _tags(exif: bytes | None) -> dict[int, Any]:
    tags = parsed(exif)
    return {**tags, **tags.get_ifd(ExifTags.IFD.Exif)}


def orientation(exif: bytes | None) -> int:
    value = _tags(exif).get(ORIENTATION, 1)
    return value if value in range(1, 9) else 1


def camera_settings(exif: bytes | None) -> dict[str, str | float]:
    tags = _tags(exif)
    found = {
        name: tags[tag] for name, tag in _SETTINGS.items() if tag in tags and not isinstance(tags[tag], tuple | bytes)
    }
    settings = {name: value if isinstance(value, str | int) else float(value) for name, value in found.items()}
    return {name: value for name, value in settings.items() if not (isinstance(value, float) and math.isnan(value))}


def is_from_lytro(exif: bytes | None) -> bool:
    return str(camera_settings(exif).get("make")).lower().startswith("lytro")


def has_location(exif: bytes | None) -> bool:
    return ExifTags.GPS.GPSLatitude in parsed(exif).get_ifd(ExifTags.IFD.GPSInfo)


def without_turn(exif: bytes | None) -> bytes | None:
    tags = parsed(exif)
    tags[ORIENTATION] = 1
    return as_bytes(tags)


def descriptive_part(tags: Image.Exif) -> bytes | None:
    """Keeps of a TIFF's tags those that describe the photograph, and not how its pixels are stored."""
    kept = Image.Exif()
    kept.update({tag: tags[tag] for tag in DESCRIPTIVE if tag in tags})
    for directory in DIRECTORIES:
        if entries := tags.get_ifd(directory):
            kept[directory] = entries
    return as_bytes(kept) if kept else None


def harmless_part(exif: bytes | None) -> bytes | None:
    """Leaves out the location, serial numbers, and whatever cannot be seen to be free of them, such as a MakerNote."""

    def harmless(entries: Mapping[int, Any]) -> dict[int, Any]:
        return {
            tag: value
            for tag, value in entries.items()
            if not _TELLTALE.search(ExifTags.TAGS.get(tag, "Unknown"))
            and not (isinstance(value, bytes) and len(value) > _LONGEST_CODE)
        }

    tags = parsed(exif)
    kept = Image.Exif()
    kept.update(harmless(tags))
    if settings := harmless(tags.get_ifd(ExifTags.IFD.Exif)):
        kept[ExifTags.IFD.Exif] = settings
    return as_bytes(kept) if kept else None


def as_bytes(tags: Image.Exif) -> bytes:
    stored = Image.Exif()
    stored.endian = tags.endian
    stored.update(as_stored(tags))
    stored.update(
        {directory: entries for directory in DIRECTORIES if (entries := as_stored(_entries_of(tags, directory)))}
    )
    return stored.tobytes().removeprefix(b"Exif\0\0")


def _entries_of(tags: Image.Exif, directory: int) -> Mapping[int, Any]:
    """Gives those of a directory, whether it was loaded or has been set."""
    entries = tags.get(directory)
    return entries if isinstance(entries, dict) else tags.get_ifd(directory)


def as_stored(entries: Mapping[int, Any]) -> dict[int, Any]:
    """Prepares tags to be written again. It leaves out pointers, which would no longer be right."""
    return {
        tag: _Text(value) if isinstance(value, str) else value
        for tag, value in entries.items()
        if tag not in (*DIRECTORIES, ExifTags.IFD.Interop)
    }


def made_by(make: str) -> bytes:
    tags = Image.Exif()
    tags[ExifTags.Base.Make] = make
    return as_bytes(tags)


def upright(array: np.ndarray, orientation: int, planes: Sequence[tuple[int, int]]) -> np.ndarray:
    """Applies an EXIF orientation to each plane, given as its row axis and its column axis."""
    for rows, columns in planes:
        if orientation in (5, 6, 7, 8):
            array = array.swapaxes(rows, columns)
        if orientation in (3, 4, 7, 8):
            array = np.flip(array, rows)
        if orientation in (2, 3, 6, 7):
            array = np.flip(array, columns)
    return array
