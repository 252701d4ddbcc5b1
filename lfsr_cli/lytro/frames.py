"""A sensor image with its metadata, from a container or from a bare `.RAW` file and its sidecar."""

import functools
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lfsr_cli.errors import InputError, about
from lfsr_cli.files.listings import Listings
from lfsr_cli.lytro.container import Container, find, is_container, parse_json
from lfsr_cli.lytro.metadata import FrameInfo

CONTAINER_SUFFIXES = {".lfp", ".lfr"}
SIDECAR_FRAME = "master.picture.frameArray.0"
_DERIVED_NAME = re.compile(r"-(stk|stklq|dm)$", re.IGNORECASE)


@dataclass(frozen=True)
class Frame:
    name: str
    info: FrameInfo
    payload: Callable[[], bytes]
    """It is read on demand, since a calibration archive lists dozens of frames and one is used."""
    embedded_white: "Frame | None" = None
    thumbnail: Callable[[], bytes] | None = None
    """Gives the JPEG that the camera developed."""


def check_length(payload: bytes, info: FrameInfo) -> None:
    pixels = info.width * info.height
    if len(payload) not in (2 * pixels, pixels * info.bits // 8):
        raise InputError(f"has {len(payload):,} bytes of sensor data where {pixels * info.bits // 8:,} are due")


def unpack(payload: bytes, info: FrameInfo) -> np.ndarray:
    """Gives the sensor's values as uint16 (H, W)."""
    check_length(payload, info)
    packed = np.frombuffer(payload, np.uint8)
    if len(packed) == 2 * info.width * info.height:  # lfpsplitter unpacks them, and stretches them to 16 bits.
        return (packed.view("<u2") >> (16 - info.bits)).reshape(info.height, info.width)
    if info.bits == 12:
        first, middle, last = (packed[i::3].astype(np.uint16) for i in range(3))
        values = [first << 4 | middle >> 4, (middle & 15) << 8 | last]
    else:
        low_bits = packed[4::5].copy()
        values = [packed[i::5].astype(np.uint16) << 2 | (low_bits >> 2 * i) & 3 for i in range(4)]
    return np.stack(values, 1).reshape(info.height, info.width)


def open_capture(path: Path, listings: Listings) -> Frame:
    if not is_container(path) and path.suffix.lower() == ".raw":
        return _open_bare(path, listings)
    container = Container(path)
    entry = _frame_entry(container)
    if find(entry, "imageRef") not in container:
        raise InputError(f"holds no light field: {_way_to_the_capture(container, listings)}")

    def document(key: str) -> Any:
        """It is inline, or in a section of its own, or absent."""
        name = find(entry, key + "Ref")
        return find(entry, key) or (parse_json(container.read(name)) if name in container else None)

    private = document("privateMetadata")
    info = FrameInfo.parse(document("metadata"), private)
    white = None
    if find(entry, "modulationDataRef") in container:
        white_metadata = document("modulationDataMetadata")
        white_metadata = find(white_metadata, SIDECAR_FRAME + ".frame.metadata") or white_metadata
        white_info = FrameInfo.parse(white_metadata, private) if find(white_metadata, "devices.mla") else info
        white = Frame("the embedded one", white_info, lambda: container.read(entry["modulationDataRef"]))
    section = find(container.contents, "thumbnails.0.imageRef")
    thumbnail = functools.partial(container.read, section) if section in container else None
    return Frame(path.name, info, lambda: container.read(entry["imageRef"]), white, thumbnail)


def is_capture(path: Path, listings: Listings) -> bool:
    """Tells captures from the other Lytro files beside them. A damaged file counts, so that it gets reported."""
    try:
        if not is_container(path) and path.suffix.lower() == ".raw":
            sidecar = _sidecars(path, listings)[0]
            return sidecar is not None and "MOD_" not in path.name.upper() and not _is_calibration(sidecar)
        container = Container(path)
        return find(_frame_entry(container), "imageRef") in container
    except (InputError, OSError):
        return True


def metadata_files(path: Path, listings: Listings) -> list[Path]:
    """Lists the files that describe bare sensor data."""
    return [file for file in _sidecars(path, listings) if file]


def sidecar_info(document: Any) -> FrameInfo:
    frame = find(document, SIDECAR_FRAME + ".frame")
    return FrameInfo.parse(find(frame, "metadata"), find(frame, "privateMetadata"))


def tagged(document: Any, tag: str) -> bool | None:
    """Reads a sidecar's `darkFrame` or `modulationFrame`."""
    vendor = find(document, SIDECAR_FRAME + ".parameters.vendorContent")
    return find(vendor.get("com.lytro.tags"), tag) if isinstance(vendor, dict) else None


def _is_calibration(sidecar: Path) -> bool:
    document = parse_json(sidecar.read_bytes())
    return bool(tagged(document, "darkFrame") or tagged(document, "modulationFrame"))


def _frame_entry(container: Container) -> Any:
    return find(container.contents, "frames.0.frame", "picture.frameArray.0.frame")


def _open_bare(path: Path, listings: Listings) -> Frame:
    public, private = _sidecars(path, listings)
    if public is None:
        raise InputError(f"needs its metadata beside it, as {path.stem}.TXT or {path.stem}.json")
    with about(public.name, InputError):
        document = parse_json(public.read_bytes())
        if find(document, "image") is None:
            info = sidecar_info(document)
        else:
            info = FrameInfo.parse(document, parse_json(private.read_bytes()) if private else document)
    if path.stat().st_size > 2 * info.width * info.height:
        raise InputError(f"is too large for the {info.width}x{info.height} sensor in {public.name}")
    return Frame(path.name, info, path.read_bytes)


def _sidecars(path: Path, listings: Listings) -> tuple[Path | None, Path | None]:
    """Finds the public and the private metadata, as the camera, lfp-reader or lfpsplitter names them."""
    stem = path.stem
    public = [f"{stem}.txt", f"{stem}.json", f"{stem}_metadata.json"]
    private = [f"{stem}_private_metadata.json"]
    # lfpsplitter counts all its JSON files together, and its early versions did not count them.
    capture = re.sub(r"_imageRef\d?$", "", stem, flags=re.IGNORECASE)
    for number in ("0", "1", "2", ""):
        public.append(f"{capture}_metadataRef{number}.json")
        private.append(f"{capture}_privateMetadataRef{number}.json")
    return listings.find(path.parent, *public), listings.find(path.parent, *private)


def _way_to_the_capture(container: Container, listings: Listings) -> str:
    if find(container.contents, "files") is not None:
        return "it is calibration data, for --calibration"
    stem = _DERIVED_NAME.sub("", container.path.stem)
    for name in (f"{stem}.lfr", f"{stem}.lfp", "raw.lfp", "raw.lfr"):
        sibling = listings.find(container.path.parent, name)
        if sibling and is_capture(sibling, listings):
            return f"it is a processed file; use {sibling.name} beside it"
    return "it is a processed file; the capture is the camera's IMG_nnnn.LFR or .lfp, or raw.lfp in a Lytro library"
