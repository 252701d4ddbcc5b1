"""Chooses the white image for a capture."""

import functools
import hashlib
import logging
from dataclasses import dataclass, field
from pathlib import Path

from lfsr_cli.errors import InputError, about
from lfsr_cli.files.listings import Listings
from lfsr_cli.lytro.frames import Frame, check_length
from lfsr_cli.lytro.metadata import FrameInfo
from lfsr_cli.lytro.white_images import whites_around, whites_at

log = logging.getLogger(__name__)

NO_WHITE = "no white image; measured on the photograph"


@dataclass(frozen=True)
class Choice:
    white: Frame | None
    description: str
    digest: str | None = None
    """The SHA-1 of its sensor data, if that lies outside the capture."""
    was_given: bool = False
    """Only a white image that the user asked for may stop a decode."""


@dataclass(frozen=True)
class Calibration:
    """Says where the white images of one run come from."""

    given: Path | None = None
    listings: Listings = field(default_factory=Listings)

    def choose(self, capture: Frame, path: Path) -> Choice:
        """Takes the embedded white image, or else the same camera's that is nearest in zoom, and then in focus."""
        if capture.embedded_white:
            return Choice(capture.embedded_white, "embedded white image")
        return _choose(self, capture.info, path)


@functools.lru_cache(64)  # A batch asks for its record and again for the decode, and should warn once.
def _choose(calibration: Calibration, wanted: FrameInfo, path: Path) -> Choice:
    given, listings = calibration.given, calibration.listings
    whites = whites_at(given, listings) if given else whites_around(path.resolve().parent, listings)
    if given and not whites:
        raise InputError(
            f"{given} holds no white images; "
            "give a caldata-*.tar, a data.C.* file, a folder of either, or a capture of a white wall"
        )
    fitting = [
        white
        for white in whites
        if (white.info.width, white.info.height) == (wanted.width, wanted.height)
        and wanted.serial in (None, white.info.serial)
    ]
    if whites and not fitting:
        seen = ", ".join(sorted({str(white.info.serial) for white in whites}))
        log.warning("%s: taken with camera %s, but the white images are of %s", path, wanted.serial, seen)
    for white in sorted(fitting, key=lambda white: _distance(white.info, wanted)):
        description = f"white image {white.name} (zoom {white.info.zoom_step:g}, focus {white.info.focus_step:g})"
        try:
            with about(description, InputError):
                return Choice(white, description, _digest(white), was_given=given is not None)
        except InputError as error:
            if given:
                raise
            log.warning("%s; going on without it", error)
    return Choice(None, NO_WHITE)


def _distance(white: FrameInfo, capture: FrameInfo) -> tuple[float, ...]:
    # The F01 has a dim and a bright frame for each setting.
    return abs(white.zoom_step - capture.zoom_step), abs(white.focus_step - capture.focus_step), -white.exposure_seconds


@functools.lru_cache(256)
def _digest(white: Frame) -> str:
    payload = white.payload()
    check_length(payload, white.info)
    return hashlib.sha1(payload).hexdigest()
