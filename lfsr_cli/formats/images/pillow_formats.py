"""The 8-bit formats, which are Pillow's: JPEG, WebP, AVIF and GIF."""

import io
import logging
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from lfsr_cli.formats.images.frames import Frames, animation_frames, check_pixel_count, past_pillows_limit
from lfsr_cli.formats.images.jpeg_damage import check_jpeg
from lfsr_cli.formats.images.profiles import inks_as_rgb
from lfsr_cli.lightfield import Metadata

log = logging.getLogger(__name__)

SIGNATURE = rb"\xff\xd8\xff|RIFF....WEBP|....ftyp(....){0,6}avi[fs]|GIF8[79]a"
_LOSSLESS_CHUNK = b"VP8L"
_JPEG_SEGMENT = 65_500  # EXIF and XMP must each fit in one.


def open_with_pillow(content: bytes) -> Frames:
    with past_pillows_limit():
        image: Any = Image.open(io.BytesIO(content))
    check_pixel_count(*image.size)
    if image.format in ("JPEG", "MPO"):
        check_jpeg(content, image.fp.tell())
    dpi = tuple(map(float, image.info.get("dpi", (0, 0))))
    metadata = Metadata(
        icc=None if image.mode == "CMYK" else image.info.get("icc_profile") or None,
        exif=image.info.get("exif", b"").removeprefix(b"Exif\0\0") or None,
        xmp=image.info.get("xmp"),
        dpi=(dpi[0], dpi[1]) if min(dpi) > 0 else None,
        is_smoothly_compressed=image.format == "AVIF" or (image.format == "WEBP" and _LOSSLESS_CHUNK not in content),
    )
    indices = _full_pictures(image) if image.format == "MPO" else list(range(getattr(image, "n_frames", 1)))
    if len(indices) == 1:
        return Frames(1, lambda index: _pixels(image), metadata)
    frame = animation_frames(content)
    return Frames(len(indices), lambda index: frame(indices[index]), metadata)


def write_jpeg(path: Path, picture: np.ndarray, metadata: Metadata, quality: int) -> None:
    if max(len(metadata.exif or b""), len(metadata.xmp or b"")) > _JPEG_SEGMENT:
        log.warning("%s: its EXIF or XMP is too large for a JPEG, so only the main fields are kept", path.name)
        metadata = metadata.harmless()
    _save(path, picture, metadata, "jpeg", quality=quality, subsampling="4:4:4", dpi=metadata.dpi or (0, 0))


def write_webp(path: Path, picture: np.ndarray, metadata: Metadata) -> None:
    _save(path, picture, metadata, "webp", lossless=True, exact=True, quality=50, method=2)


def as_pillow_image(picture: np.ndarray) -> Image.Image:
    """Takes uint8 (H, W, C)."""
    return Image.fromarray(picture[..., 0] if picture.shape[2] == 1 else picture)


def _save(path: Path, picture: np.ndarray, metadata: Metadata, image_format: str, **options: Any) -> None:
    exif = b"Exif\0\0" + metadata.exif if metadata.exif else b""
    image = as_pillow_image(picture)
    image.save(path, image_format, icc_profile=metadata.icc, exif=exif, xmp=metadata.xmp or b"", **options)


def _full_pictures(image: Any) -> list[int]:
    """Cameras append previews, depth maps and gain maps to a JPEG as they do the second half of a stereo pair."""
    kinds = []
    for index, entry in enumerate(image.mpinfo[0xB002]):
        try:
            with past_pillows_limit():
                image.seek(index)
        except (OSError, ValueError, SyntaxError):  # An editor has kept the list, but not what it points to.
            break
        kinds.append((image.size, image.mode, "Thumbnail" in entry["Attribute"]["MPType"]))
    with past_pillows_limit():
        image.seek(0)
    return [index for index, kind in enumerate(kinds) if kind == kinds[0]]


def _pixels(image: Image.Image) -> np.ndarray:
    if image.mode == "CMYK":
        return inks_as_rgb(np.array(image), image.info.get("icc_profile"))
    if image.mode not in ("L", "RGB", "RGBA") or "transparency" in image.info:
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    return np.array(image)
