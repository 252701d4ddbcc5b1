"""Opens an image file with the library that its first bytes call for."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from lfsr_cli.errors import InputError, parsing
from lfsr_cli.formats.images import opencv_formats, pillow_formats, png, tiff
from lfsr_cli.formats.images.frames import Frames
from lfsr_cli.forms import Form
from lfsr_cli.lightfield import LightField

IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".jfif", ".mpo", ".tif", ".tiff", ".webp", ".avif", ".gif", ".bmp"}
IMAGE_SUFFIXES |= {".ppm", ".pgm"}
_OPENERS: dict[bytes, Callable[[bytes], Frames]] = {
    png.SIGNATURE: png.open_png,
    tiff.SIGNATURE: tiff.open_tiff,
    pillow_formats.SIGNATURE: pillow_formats.open_with_pillow,
    opencv_formats.SIGNATURE: opencv_formats.open_with_opencv,
}


def is_image(start: bytes) -> bool:
    """Tells from the first bytes of a file."""
    return any(re.match(signature, start, re.DOTALL) for signature in _OPENERS)


def open_image(path: Path) -> Frames:
    content = path.read_bytes()
    with parsing("an image"):
        opener = next(opener for signature, opener in _OPENERS.items() if re.match(signature, content, re.DOTALL))
        frames = opener(content)

    def pixels(index: int) -> np.ndarray:
        with parsing("an image"):
            return frames.pixels(index)

    return Frames(frames.count, pixels, replace(frames.metadata, source=path, form=Form.IMAGE))


def read_image(path: Path) -> LightField:
    """Reads a file that must hold one picture, such as a view in a folder."""
    frames = open_image(path)
    if frames.count > 1:
        raise InputError(f"holds {frames.count} frames or pages where one picture is due")
    return LightField.from_array(frames.pixels(0), frames.metadata)
