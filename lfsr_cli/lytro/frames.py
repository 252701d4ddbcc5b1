"""A sensor image with its metadata, from a container or from a bare `.RAW` file and its sidecar."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lfsr_cli.errors import InputError, about
from lfsr_cli.lytro.container import SIGNATURE, Container, find, parse_json
from lfsr_cli.lytro.metadata import FrameInfo

CONTAINER_SUFFIXES = {".lfp", ".lfr"}
SIDECAR_FRAME = "master.picture.frameArray.0"
_DERIVED_NAME = re.compile(r"-(stk|stklq|dm)$", re.IGNORECASE)


@dataclass(frozen=True)
class Frame:
    name: str
    info: FrameInfo
    payload: Callable[[], bytes]
    """Read on demand: a calibration archive lists dozens of frames and one is used."""
    embedded_white: "Frame | None" = None


def unpack(payload: bytes, info: FrameInfo) -> np.ndarray:
    """The sensor's values as uint16 (H, W)."""
    packed, pixels = np.frombuffer(payload, np.uint8), info.width * info.height
    if len(packed) == 2 * pixels:  # unpacked by lfpsplitter, which stretches them to 16 bits
        return (packed.view("<u2") >> (16 - info.bits)).reshape(info.height, info.width)
    if len(packed) != pixels * info.bits // 8:
        raise InputError(f"has {len(packed):,} bytes of sensor data where {pixels * info.bits // 8:,} are due")
    if info.bits == 12:
        first, middle, last = (packed[i::3].astype(np.uint16) for i in range(3))
        values = [first << 4 | middle >> 4, (middle & 15) << 8 | last]
    else:
        low_bits = packed[4::5].copy()
        values = [packed[i::5].astype(np.uint16) << 2 | (low_bits >> 2 * i) & 3 for i in range(4)]
    return np.stack(values, 1).reshape(info.height, info.width)


def open_capture(path: Path) -> Frame:
    with path.open("rb") as file:
        is_container = file.read(len(SIGNATURE)) == SIGNATURE
    if not is_container and path.suffix.lower() == ".raw":
        return _open_bare(path)
    container = Container(path)
    entry = _frame_entry(container)
    if find(entry, "imageRef") not in container:
        raise InputError(f"holds no light field: {_way_to_the_capture(container)}")

    def document(key: str) -> Any:
        """It is inline, or in a section of its own, or absent."""
        name = find(entry, key + "Ref")
        return find(entry, key) or (parse_json(container.read(name)) if name in container else None)

    metadata, private, white = document("metadata"), document("privateMetadata"), None
    info = FrameInfo.parse(metadata, private)
    if find(entry, "modulationDataRef") in container:
        white_metadata = document("modulationDataMetadata")
        white_metadata = find(white_metadata, SIDECAR_FRAME + ".frame.metadata") or white_metadata
        white_info = FrameInfo.parse(white_metadata, private) if find(white_metadata, "devices.mla") else info
        white = Frame("the embedded one", white_info, lambda: container.read(entry["modulationDataRef"]))
    return Frame(path.name, info, lambda: container.read(entry["imageRef"]), white)


def is_capture(path: Path) -> bool:
    """For folder searches, which pass over what lies beside the captures. A damaged file counts, to be reported."""
    try:
        if path.suffix.lower() == ".raw":
            sidecar = _sidecars(path)[0]
            return sidecar is not None and "MOD_" not in path.name.upper() and not _is_calibration(sidecar)
        container = Container(path)
        return find(_frame_entry(container), "imageRef") in container
    except (InputError, OSError):
        return True


def sidecar_info(document: Any) -> FrameInfo:
    frame = find(document, SIDECAR_FRAME + ".frame")
    return FrameInfo.parse(find(frame, "metadata"), find(frame, "privateMetadata"))


def tagged(document: Any, tag: str) -> bool | None:
    """A sidecar's `darkFrame` or `modulationFrame`."""
    vendor = find(document, SIDECAR_FRAME + ".parameters.vendorContent")
    return find(vendor.get("com.lytro.tags"), tag) if isinstance(vendor, dict) else None


def _is_calibration(sidecar: Path) -> bool:
    document = parse_json(sidecar.read_bytes())
    return bool(tagged(document, "darkFrame") or tagged(document, "modulationFrame"))


def _frame_entry(container: Container) -> Any:
    return find(container.contents, "frames.0.frame", "picture.frameArray.0.frame")


def _open_bare(path: Path) -> Frame:
    public, private = _sidecars(path)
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


def _sidecars(path: Path) -> tuple[Path | None, Path | None]:
    """The public and the private metadata, as the camera, lfp-reader or lfpsplitter names them."""
    beside = {entry.name.lower(): entry for entry in path.parent.iterdir()}
    stem = path.stem.lower()
    split = stem.removesuffix("_imageref0")
    public = [f"{stem}.txt", f"{stem}.json", f"{stem}_metadata.json", f"{split}_metadataref0.json"]
    private = [f"{stem}_private_metadata.json", f"{split}_privatemetadataref0.json"]
    first, second = (next((beside[name] for name in names if name in beside), None) for names in (public, private))
    return first, second


def _way_to_the_capture(container: Container) -> str:
    if find(container.contents, "files") is not None:
        return "it is calibration data, for --calibration"
    stems = {_DERIVED_NAME.sub("", container.path.stem).lower(), "raw"}
    for sibling in sorted(container.path.parent.iterdir()):
        if sibling.stem.lower() in stems and sibling.suffix.lower() in CONTAINER_SUFFIXES and is_capture(sibling):
            return f"it is a processed file; use {sibling.name} beside it"
    stem = _DERIVED_NAME.sub("", container.path.stem)
    usual = (
        f"{stem}.LFR"
        if find(container.contents, "frames")
        else f"{stem}.lfp"
        if stem != container.path.stem
        else "raw.lfp"
    )
    return f"it is a processed file; the capture is usually named {usual}"
