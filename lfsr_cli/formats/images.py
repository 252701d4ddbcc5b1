"""One picture in one file, with its depth, alpha, colour profile and EXIF."""

import io
import re
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from lfsr_cli import exif
from lfsr_cli.errors import InputError, OutputError
from lfsr_cli.imaging.colour import colour_channels, from_unit, to_unit
from lfsr_cli.lightfield import MAX_VIEW_PIXELS, LightField, Metadata

READABLE_SUFFIXES = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp", ".bmp", ".ppm", ".pgm"}
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
SIGNATURES = (b"\x89PNG", b"\xff\xd8\xff", b"RIFF", *_TIFF_SIGNATURES)
_TIFF_ICC_TAG = 34675

cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)  # failures are reported here, in one line


@dataclass(frozen=True)
class _Encoding:
    suffixes: tuple[str, ...]
    deepest: type
    alpha: bool
    longest_side: int
    parameters: tuple[int, ...] = ()


IMAGE_FORMATS = {
    "png": _Encoding((".png",), np.uint16, True, 1_000_000),
    "tiff": _Encoding((".tif", ".tiff"), np.uint16, True, 2**31),
    "jpeg": _Encoding(
        (".jpg", ".jpeg"),
        np.uint8,
        False,
        65_500,
        (cv2.IMWRITE_JPEG_QUALITY, 95, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444),
    ),
    "webp": _Encoding((".webp",), np.uint8, True, 16_383, (cv2.IMWRITE_WEBP_QUALITY, 101)),  # lossless
}
FORMAT_OF_SUFFIX = {suffix: name for name, spec in IMAGE_FORMATS.items() for suffix in spec.suffixes}


def read_image(path: Path) -> LightField:
    content = path.read_bytes()
    try:
        pixels, kinds, blocks = cv2.imdecodeWithMetadata(np.frombuffer(content, np.uint8), flags=cv2.IMREAD_UNCHANGED)
    except cv2.error:
        pixels = None
    if pixels is None:
        raise InputError("cannot be read as an image; it is empty, cut short, too large or something else")
    found = {int(kind): block.tobytes() for kind, block in zip(np.ravel(kinds), blocks, strict=True)}
    pixels, icc, tags = (
        _swap_red_and_blue(pixels),
        found.get(cv2.IMAGE_METADATA_ICCP),
        found.get(cv2.IMAGE_METADATA_EXIF),
    )
    if content.startswith(_TIFF_SIGNATURES):
        pixels, icc, tags = _completed_tiff(content, pixels)
    elif content.startswith((b"P5", b"P6")):
        pixels = _stretched_to_type(pixels, content)
    return LightField.from_array(pixels, Metadata(source=path, form="image", icc=icc, exif=tags))


def check_size(size: tuple[int, ...], image_format: str) -> None:
    """Writers of streams call it first, before the work on the views is done."""
    if max(size) > (longest := IMAGE_FORMATS[image_format].longest_side):
        raise OutputError(f"{image_format} holds at most {longest:,} pixels a side; use -f png")
    if size[0] * size[1] > MAX_VIEW_PIXELS:
        raise OutputError(
            f"{size[1]}x{size[0]} is past the limit of {MAX_VIEW_PIXELS:,} pixels an image; use --to views"
        )


def write_image(path: Path, picture: np.ndarray, white: float, metadata: Metadata, image_format: str) -> None:
    """Writes (H, W, C) at its own depth, or the deepest that the format has."""
    spec = IMAGE_FORMATS[image_format]
    check_size(picture.shape[:2], image_format)
    if image_format == "tiff" and picture.dtype.kind == "f":
        picture = to_unit(picture, white, np.promote_types(picture.dtype, np.float32).type)
    elif picture.dtype not in (np.uint8, spec.deepest):
        picture = from_unit(to_unit(picture, white), np.iinfo(spec.deepest).max, spec.deepest)
    if not spec.alpha:
        picture = colour_channels(picture)
    elif picture.shape[2] == 2:
        picture = picture[..., [0, 0, 0, 1]]
    if (metadata.icc or b"")[16:20] != (b"GRAY" if picture.shape[2] == 1 and image_format != "webp" else b"RGB "):
        metadata = replace(metadata, icc=None)  # such as that of a CMYK JPEG, which was read as RGB
    if image_format == "tiff":
        return _write_tiff(path, picture, metadata)
    blocks = {cv2.IMAGE_METADATA_ICCP: metadata.icc, cv2.IMAGE_METADATA_EXIF: metadata.exif}
    kept = {kind: np.frombuffer(block, np.uint8) for kind, block in blocks.items() if block}
    done, encoded = cv2.imencodeWithMetadata(
        spec.suffixes[0], _swap_red_and_blue(picture), list(kept), list(kept.values()), spec.parameters
    )
    if not done:
        raise OutputError(f"the picture cannot be encoded as {image_format}; use -f png")
    path.write_bytes(encoded.data)


def _swap_red_and_blue(pixels: np.ndarray) -> np.ndarray:
    if pixels.ndim == 2 or pixels.shape[2] < 3:
        return pixels
    if pixels.dtype not in (np.uint8, np.uint16, np.float32):
        return pixels[..., [2, 1, 0, 3][: pixels.shape[2]]]
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB if pixels.shape[2] == 3 else cv2.COLOR_BGRA2RGBA)


def _stretched_to_type(pixels: np.ndarray, content: bytes) -> np.ndarray:
    """PPM and PGM state their own white, such as 1023 in 16-bit words, and OpenCV ignores it."""
    white = int(re.sub(rb"#.*", b"", content[:4096]).split(maxsplit=4)[3])
    return from_unit(to_unit(pixels, white), np.iinfo(pixels.dtype).max, pixels.dtype)


def _completed_tiff(content: bytes, pixels: np.ndarray) -> tuple[np.ndarray, bytes | None, bytes | None]:
    """OpenCV turns a TIFF upright, but drops its profile and EXIF, and multiplies 8-bit colours by their alpha."""
    try:
        with Image.open(io.BytesIO(content)) as image:
            if pixels.dtype == np.uint8 and pixels.shape[2:] == (4,):
                pixels = np.array(ImageOps.exif_transpose(image).convert("RGBA"))
            return pixels, image.info.get("icc_profile"), exif.descriptive_part(image.getexif())
    except (OSError, Image.DecompressionBombError):  # such as float RGB, which Pillow does not open
        import tifffile

        with tifffile.TiffFile(io.BytesIO(content)) as tiff:
            return pixels, tiff.pages[0].tags.valueof(_TIFF_ICC_TAG), None


def _write_tiff(path: Path, picture: np.ndarray, metadata: Metadata) -> None:
    import tifffile

    channels = picture.shape[2]
    tifffile.imwrite(
        path,
        picture[..., 0] if channels == 1 else picture,
        photometric="minisblack" if channels == 1 else "rgb",
        extrasamples=["unassalpha"] if channels == 4 else None,
        iccprofile=metadata.icc,
        metadata=None,
    )
