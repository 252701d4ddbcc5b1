"""Writes one picture at its own depth, or the deepest that the format has."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from lfsr_cli.errors import OutputError
from lfsr_cli.formats.images import pillow_formats, png, tiff
from lfsr_cli.formats.images.profiles import LINEAR_SRGB, in_srgb, profile_of
from lfsr_cli.formats.options import DEFAULT_QUALITY
from lfsr_cli.forms import ImageFormat
from lfsr_cli.imaging.colour import colour_channels, from_unit, laid_on_white, srgb_to_linear, to_unit
from lfsr_cli.imaging.highlights import unfold_highlights
from lfsr_cli.lightfield import MAX_VIEW_PIXELS, Metadata

_LONGEST_SIDE = {ImageFormat.PNG: 1_000_000, ImageFormat.JPEG: 65_500, ImageFormat.WEBP: 16_383}


@dataclass(frozen=True)
class Encoding:
    format: ImageFormat = ImageFormat.PNG
    quality: int = DEFAULT_QUALITY
    """It applies to JPEG alone."""
    linear: bool = False
    """It applies to TIFF alone."""

    def check_size(self, size: tuple[int, ...]) -> None:
        """Writers of streams call it first, before the work on the views is done."""
        if max(size) > (longest := _LONGEST_SIDE.get(self.format, MAX_VIEW_PIXELS)):
            raise OutputError(f"{self.format} holds at most {longest:,} pixels a side; use -f tiff")
        if size[0] * size[1] > MAX_VIEW_PIXELS:
            raise OutputError(
                f"{size[1]}x{size[0]} is past the limit of {MAX_VIEW_PIXELS:,} pixels an image; use --to views"
            )


def write_image(path: Path, picture: np.ndarray, white: float, metadata: Metadata, encoding: Encoding) -> None:
    """Takes (H, W, C) samples of any type that a light field may have."""
    encoding.check_size(picture.shape[:2])
    if encoding.format == ImageFormat.WEBP and picture.shape[2] < 3:  # WebP has no grey.
        picture = picture[..., [0, 0, *range(picture.shape[2])]]
    is_grey = picture.shape[2] < 3
    if encoding.linear:
        picture, white = _in_linear_light(to_unit(picture, white), metadata), 1
        metadata = replace(metadata, icc=None, colour_tags=LINEAR_SRGB)
    if encoding.format == ImageFormat.PNG:
        own_profile = profile_of(replace(metadata, colour_tags=()), is_grey)
        picture = picture if picture.dtype == np.uint8 else _as_type(picture, white, np.uint16)
        return png.write_png(path, picture, replace(metadata, icc=own_profile))
    metadata = replace(metadata, icc=profile_of(metadata, is_grey))
    if encoding.format == ImageFormat.TIFF:
        if picture.dtype.kind == "f":
            picture = to_unit(picture, white, np.promote_types(picture.dtype, np.float32).type)
        return tiff.write_tiff(path, picture, metadata)
    if encoding.format == ImageFormat.WEBP:
        return pillow_formats.write_webp(path, _as_type(picture, white, np.uint8), metadata)
    if picture.shape[2] % 2 == 0:
        picture, white = laid_on_white(to_unit(picture, white)), 1
    pillow_formats.write_jpeg(path, _as_type(picture, white, np.uint8), metadata, encoding.quality)


def _in_linear_light(picture: np.ndarray, metadata: Metadata) -> np.ndarray:
    if profile := profile_of(metadata, is_grey=picture.shape[2] < 3):
        picture = in_srgb(picture, 1, profile)
    colours = colour_channels(picture)
    colours[:] = unfold_highlights(srgb_to_linear(colours.clip(0)), metadata.brightest)
    return picture


def _as_type(picture: np.ndarray, white: float, dtype: type[np.unsignedinteger]) -> np.ndarray:
    return picture if picture.dtype == dtype else from_unit(to_unit(picture, white), np.iinfo(dtype).max, dtype)
