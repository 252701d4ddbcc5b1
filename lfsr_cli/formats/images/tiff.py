"""TIFF, which is tifffile's. It is imported only for the files that need it."""

import contextlib
import io
import logging
import struct
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import ExifTags, Image

from lfsr_cli.errors import InputError, NotAnInputError
from lfsr_cli.formats.images.frames import Frames, check_pixel_count
from lfsr_cli.formats.images.profiles import inks_as_rgb
from lfsr_cli.imaging.colour import from_unit, stretched_to_type, to_unit
from lfsr_cli.lightfield import Metadata
from lfsr_cli.metadata import exif, xmp

SIGNATURE = rb"II[*+]\0|MM\0[*+]"
OTHER_RAW = "is another camera's raw file, which lfsr does not develop; export it as TIFF or JPEG"
_TAG = ExifTags.Base
_SENSOR_DATA = ("CFA", "LINEAR_RAW")
_COLOURS_OF = {"MINISWHITE": 1, "MINISBLACK": 1, "PALETTE": 1, "RGB": 3, "YCBCR": 3, "CIELAB": 3, "SEPARATED": 4}
_UNITS_AN_INCH = {2: 1.0, 3: 2.54}

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # Failures are reported by lfsr, in one line.


def open_tiff(content: bytes) -> Frames:
    import tifffile

    file = tifffile.TiffFile(io.BytesIO(content))
    first = file.pages.first
    if first.is_dng or any(_colour_model(page) in _SENSOR_DATA for page in (first, *(first.pages or ()))):
        raise NotAnInputError(OTHER_RAW)
    pages = [page for page in file.pages if not (page.is_reduced or page.is_mask)]
    tags = pages[0].tags
    dots = np.multiply(pages[0].resolution, _UNITS_AN_INCH.get(pages[0].resolutionunit, 0))
    packet = tags.valueof(_TAG.XMLPacket)
    metadata = Metadata(
        icc=None if _colour_model(pages[0]) in ("SEPARATED", "CIELAB") else tags.valueof(_TAG.InterColorProfile),
        exif=_description(content),
        xmp=xmp.without_turn(packet.encode() if isinstance(packet, str) else packet),
        dpi=(float(dots[0]), float(dots[1])) if dots.min() > 1 else None,
    )

    def pixels(index: int) -> np.ndarray:
        turn = pages[index].tags.valueof(_TAG.Orientation, 1)
        return np.ascontiguousarray(exif.upright(_as_grey_or_rgb(pages[index]), turn, [(0, 1)]))

    return Frames(len(pages), pixels, metadata)


def write_tiff(path: Path, picture: np.ndarray, metadata: Metadata) -> None:
    import tifffile

    tags = exif.parsed(metadata.exif)
    directories = {
        pointer: entries for pointer in exif.DIRECTORIES if (entries := exif.as_stored(tags.get_ifd(pointer)))
    }
    extra_tags: list[tuple[int, str, int, Any]] = [
        (tag, "s", 0, value.encode()) if isinstance(value, str) else (tag, "H", 1, value)
        for tag, value in exif.as_stored(tags).items()
        if tag in exif.DESCRIPTIVE and isinstance(value, str | int)
    ]
    if metadata.xmp:
        extra_tags.append((_TAG.XMLPacket, "B", len(metadata.xmp), metadata.xmp))
    is_big = picture.nbytes > 2**32 - 2**26
    # tifffile refuses to write pointers to directories, so each takes the number below its own for now.
    extra_tags += [(pointer - 1, "Q" if is_big else "I", 1, 0) for pointer in directories]
    channels = picture.shape[2]
    tifffile.imwrite(
        path,
        picture[..., 0] if channels == 1 else picture,
        bigtiff=is_big,
        byteorder="<",
        photometric="rgb" if channels > 2 else "minisblack",
        planarconfig=None if channels == 1 else "contig",
        extrasamples=None if channels % 2 else ["unassalpha"],
        iccprofile=metadata.icc,
        resolution=metadata.dpi,
        extratags=extra_tags,
        metadata=None,
        software=False,
    )
    if directories:
        _append_directories(path, directories)


def _colour_model(page: Any) -> str:
    return getattr(page.photometric, "name", "unknown")


def _description(content: bytes) -> bytes | None:
    """Broken EXIF counts as none, as it does in other programs."""
    with contextlib.suppress(SyntaxError, ValueError, TypeError, OSError, struct.error):
        tags = Image.Exif()
        tags.load_from_fp(io.BytesIO(content))
        return exif.descriptive_part(tags)
    return None


def _as_grey_or_rgb(page: Any) -> np.ndarray:
    model = _colour_model(page)
    check_pixel_count(page.imagewidth, page.imagelength)
    count = _COLOURS_OF.get(model, 0)
    if not count or page.imagedepth > 1 or (count == 1 and page.samplesperpixel > 2):
        raise InputError(f"is a TIFF of {page.samplesperpixel} planes that are no picture; save it as grey or RGB")
    samples = np.moveaxis(page.asarray(squeeze=False)[:, 0], 0, -1).reshape(page.imagelength, page.imagewidth, -1)
    if model == "PALETTE":
        palette = page.colormap.T
        return (palette >> 8 if palette.max() > 255 else palette).astype(np.uint8)[samples[..., 0]]
    if samples.dtype.kind in "bu" and page.bitspersample not in (8, 16, 32, 64):
        samples = stretched_to_type(samples * np.uint8(1), 2**page.bitspersample - 1)
    white = np.iinfo(samples.dtype).max if samples.dtype.kind in "iu" else 1
    colours = _colours(samples[..., :count], white, page)
    kind_of_extra = page.extrasamples[0].name if page.extrasamples else "UNASSALPHA"
    if samples.shape[2] == count or kind_of_extra == "UNSPECIFIED":  # That is a saved selection, or infrared.
        return colours
    alpha = samples[..., count : count + 1]
    if kind_of_extra == "ASSOCALPHA":
        straight = to_unit(colours, white) / np.where(alpha > 0, to_unit(alpha, white), 1)
        colours = straight.astype(alpha.dtype) if white == 1 else from_unit(straight, white, alpha.dtype)
    return np.concatenate([colours, alpha], -1)


def _colours(samples: np.ndarray, white: int, page: Any) -> np.ndarray:
    match _colour_model(page):
        case "MINISWHITE":
            return white - samples
        case "SEPARATED":
            return inks_as_rgb(samples, page.tags.valueof(_TAG.InterColorProfile))
        case "YCBCR" if "JPEG" not in page.compression.name:  # A JPEG decoder has converted them already.
            return cv2.cvtColor(samples[..., [0, 2, 1]], cv2.COLOR_YCrCb2RGB)
        case "CIELAB":
            signed = samples[..., 1:].astype(f"i{samples.itemsize}")
            lab = np.dstack([to_unit(samples[..., :1], white / 100), to_unit(signed, (white + 1) / 256)])
            return from_unit(cv2.cvtColor(lab, cv2.COLOR_Lab2RGB), white, samples.dtype)
    return samples


def _append_directories(path: Path, directories: dict[Any, dict[int, Any]]) -> None:
    import tifffile
    from PIL import TiffImagePlugin, TiffTags

    with tifffile.TiffFile(path) as written:
        stand_ins = {pointer: written.pages.first.tags[pointer - 1] for pointer in directories}
        offset_size = written.tiff.offsetsize
    with path.open("r+b") as file:
        header = file.read(2 * offset_size)
        for pointer, entries in directories.items():
            directory = TiffImagePlugin.ImageFileDirectory_v2(header, group=pointer)
            if pointer == ExifTags.IFD.Exif:  # Pillow would give binary values another type than EXIF prescribes.
                binary = [tag for tag, value in entries.items() if isinstance(value, bytes)]
                directory.tagtype.update(dict.fromkeys(binary, TiffTags.UNDEFINED))
            directory.update(entries)
            start = (file.seek(0, io.SEEK_END) + 1) // 2 * 2
            for place, content in (
                (start, directory.tobytes(start)),
                (stand_ins[pointer].offset, pointer.to_bytes(2, "little")),
                (stand_ins[pointer].valueoffset, start.to_bytes(offset_size, "little")),
            ):
                file.seek(place)
                file.write(content)
