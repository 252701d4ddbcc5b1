"""PNG. libpng, through imagecodecs, has the pixels; the chunks of metadata are read and written here."""

import contextlib
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

import imagecodecs
import numpy as np

from lfsr_cli.formats.images.frames import Frames, animation_frames, check_pixel_count
from lfsr_cli.lightfield import Metadata

SIGNATURE = b"\x89PNG"
_FIRST_CHUNK, _AFTER_HEADER = 8, 33
_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND")
_COLOUR_CHUNKS = (b"cICP", b"mDCV", b"cLLI", b"sRGB", b"gAMA", b"cHRM")
_XMP_KEYWORD = b"XML:com.adobe.xmp\0"
_INCH = 0.0254
_LARGEST_BLOCK = 2**26


def open_png(content: bytes) -> Frames:
    chunks = list(_chunks(content))
    bodies = {name: bytes(whole[8:-4]) for name, whole in chunks if name != b"IDAT"}
    check_pixel_count(*struct.unpack_from(">II", bodies[b"IHDR"]))
    across, down, is_metric = struct.unpack(">IIB", bodies.get(b"pHYs", bytes(9)))
    texts = (bytes(whole[8:-4]) for name, whole in chunks if name == b"iTXt")
    metadata = Metadata(
        icc=_inflated(bodies[b"iCCP"].partition(b"\0")[2][1:]) if b"iCCP" in bodies else None,
        exif=bodies.get(b"eXIf", b"").removeprefix(b"Exif\0\0") or None,
        xmp=next((_xmp(text) for text in texts if text.startswith(_XMP_KEYWORD)), None),
        dpi=(round(across * _INCH, 1), round(down * _INCH, 1)) if is_metric and across and down else None,
        colour_tags=tuple((name, bodies[name]) for name in _COLOUR_CHUNKS if name in bodies),
    )
    if (count := int.from_bytes(bodies.get(b"acTL", b"")[:4])) > 1:
        return Frames(count, animation_frames(content), metadata)
    # libpng would print complaints about the other chunks.
    bare = b"".join([content[:_FIRST_CHUNK], *(whole for name, whole in chunks if name in _PIXEL_CHUNKS)])
    return Frames(1, lambda index: imagecodecs.png_decode(bare), metadata)


def write_png(path: Path, picture: np.ndarray, metadata: Metadata) -> None:
    # These settings are several times as fast as the usual ones, for files about a tenth larger.
    encoded = imagecodecs.png_encode(
        np.ascontiguousarray(picture), level=1, strategy=zlib.Z_RLE, filter=imagecodecs.PNG.FILTER.SUB
    )
    bodies = {
        b"iCCP": metadata.icc and b"ICC profile\0\0" + zlib.compress(metadata.icc),
        **dict(metadata.colour_tags),
        b"pHYs": metadata.dpi and struct.pack(">IIB", *(round(dots / _INCH) for dots in metadata.dpi), 1),
        b"eXIf": metadata.exif,
        b"iTXt": metadata.xmp and _XMP_KEYWORD + bytes(4) + metadata.xmp,
    }
    chunks = [_chunk(name, body) for name, body in bodies.items() if body]
    with path.open("wb") as file:
        file.writelines([encoded[:_AFTER_HEADER], *chunks, memoryview(encoded)[_AFTER_HEADER:]])


def _chunks(content: bytes) -> Iterator[tuple[bytes, memoryview]]:
    """Yields the name of each chunk, and all its bytes."""
    start, name = _FIRST_CHUNK, b""
    while name != b"IEND":
        length, name = struct.unpack_from(">I4s", content, start)
        yield name, memoryview(content)[start : start + length + 12]
        start += length + 12


def _chunk(name: bytes, body: bytes) -> bytes:
    return len(body).to_bytes(4) + name + body + zlib.crc32(name + body).to_bytes(4)


def _xmp(body: bytes) -> bytes | None:
    rest = body.removeprefix(_XMP_KEYWORD)
    is_compressed, text = rest[0], rest[2:].split(b"\0", 2)[-1]
    return _inflated(text) if is_compressed else text


def _inflated(block: bytes) -> bytes | None:
    """A broken block counts as none, as it does in other programs."""
    with contextlib.suppress(zlib.error):
        return zlib.decompressobj().decompress(block, _LARGEST_BLOCK)
    return None
