"""What a decoder needs of a frame's metadata, from any of its three dialects."""

import math
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any, Self

import numpy as np
from PIL import ExifTags, Image

from lfsr_cli.errors import InputError
from lfsr_cli.lytro.container import find
from lfsr_cli.metadata.exif import as_bytes

_LONGEST_SIDE = 16_384
_MOST_PIXELS = 2**26
_F01_GAIN = 2  # Its pictures need one stop more than its exposure bias says.
_KELVIN = (1500, 25_000)
_BAYER_PATTERNS = {
    "r": ("r", "gr", "gb", "b"),
    "gr": ("gr", "r", "b", "gb"),
    "gb": ("gb", "b", "r", "gr"),
    "b": ("b", "gb", "gr", "r"),
}


@dataclass(frozen=True)
class Light:
    kelvin: float
    gains: tuple[float, ...]
    """Those of red, green and blue that make it neutral, with green at 1."""


_DAYLIGHT = {
    # The F01 records no temperature. These are the gains for the bluest light among three real captures.
    "F01": Light(5500, (1.0, 1.0, 1.26)),
    # This is the mean of three cameras' factory measurements.
    "Illum": Light(5100, (1.32, 1.0, 1.35)),
}


@dataclass(frozen=True)
class FrameInfo:
    camera: str
    """It is F01 or Illum."""
    serial: str | None
    """It identifies the owner, so it is never written to an output."""
    width: int
    height: int
    bits: int
    bayer: tuple[str, ...]
    """The colours of the first 2x2 pixels, row by row. `black`, `white` and `gains` are in this order."""
    black: tuple[float, ...]
    white: tuple[float, ...]
    gains: tuple[float, ...]
    colour_matrix: tuple[float, ...]
    exposure_gain: float
    known_light: Light
    """The gains for other temperatures are reckoned from it."""
    orientation: int
    pitch: float
    """The distance between lenses, in pixels. It and `rotation` are where the search for the grid starts."""
    rotation: float
    zoom_step: float
    focus_step: float
    taken: datetime | None
    exposure_seconds: float
    iso: float
    f_number: float
    focal_length_mm: float

    @classmethod
    def parse(cls, metadata: Any, private: Any = None) -> Self:
        def number(*paths: str, default: float | None = None, within: tuple[float, float] = (-1e9, 1e9)) -> float:
            value = find(metadata, *paths)
            if value is None and default is not None:
                return default
            if not isinstance(value, int | float) or not within[0] <= value <= within[1]:
                raise InputError(
                    f"has metadata in which {paths[0]} is {'missing' if value is None else repr(value)[:40]}"
                )
            return value

        def raw(path: str) -> tuple[str, str]:
            return f"image.{path}", f"image.rawDetails.{path}"

        width, height = (int(number(f"image.{side}", within=(64, _LONGEST_SIDE))) for side in ("width", "height"))
        bits = int(number(*raw("pixelPacking.bitsPerPixel"), within=(10, 12)))
        bayer = _BAYER_PATTERNS.get(str(find(metadata, *raw("mosaic.upperLeftPixel"))))
        if bayer is None or bits == 11 or width % 2 or height % 2 or width * height > _MOST_PIXELS:
            raise InputError(f"describes a sensor that no Lytro camera has ({width}x{height}, {bits} bits)")
        matrix = find(metadata, "image.color.ccm", "image.color.ccmRgbToSrgbArray")
        if not (
            isinstance(matrix, list | tuple)
            and len(matrix) == 9
            and all(isinstance(x, int | float) and abs(x) < 100 for x in matrix)
        ):
            raise InputError("has metadata with no colour matrix")
        is_f01 = find(metadata, "camera.model") == "F01"
        pixel = number("devices.sensor.pixelPitch", within=(1e-7, 1e-4))
        lens_height = number("devices.mla.sensorOffset.z", default=0, within=(0, 1e-3))
        pupil = number("devices.lens.exitPupilOffset.z", default=math.inf)
        pitch = number("devices.mla.lensPitch", within=(5 * pixel, 32 * pixel)) / pixel
        bias = number("image.modulationExposureBias", default=0, within=(-10, 10))
        # The camera adds this bias when it runs out of shutter time and sensitivity.
        bias -= number("image.limitExposureBias", default=0, within=(-10, 10))
        camera = "F01" if is_f01 else "Illum"
        gains = {c: number(f"image.color.whiteBalanceGain.{c}", default=1, within=(0.1, 16)) for c in bayer}
        kelvin = find(metadata, "algorithms.awb.computed.cct")
        light = _DAYLIGHT[camera]
        if isinstance(kelvin, int | float) and _KELVIN[0] <= kelvin <= _KELVIN[1]:
            light = Light(kelvin, tuple(gains[colour] / gains["gr"] for colour in ("r", "gr", "b")))
        serial = find(private, "camera.serialNumber")
        return cls(
            camera=camera,
            serial=None if serial is None else str(serial),
            width=width,
            height=height,
            bits=bits,
            bayer=bayer,
            black=tuple(number(*raw(f"pixelFormat.black.{c}"), within=(0, 2**bits / 4)) for c in bayer),
            white=tuple(number(*raw(f"pixelFormat.white.{c}"), within=(2**bits / 2, 2**bits)) for c in bayer),
            gains=tuple(gains.values()),
            colour_matrix=tuple(matrix),
            exposure_gain=2**bias * (_F01_GAIN if is_f01 else 1),
            known_light=light,
            orientation=int(number("image.orientation", default=1, within=(1, 8))),
            pitch=pitch * (1 + lens_height / pupil) if abs(pupil) > 0.01 else pitch,
            rotation=number("devices.mla.rotation", default=0, within=(-0.1, 0.1)),
            zoom_step=number("devices.lens.zoomStep", default=0),
            focus_step=number("devices.lens.focusStep", default=0),
            taken=_time(metadata),
            exposure_seconds=number("devices.shutter.pixelExposureDuration", default=0, within=(0, 1e5)),
            iso=number("image.iso", "devices.sensor.iso", default=0, within=(0, 65535)),
            f_number=number("devices.lens.fNumber", default=0, within=(0, 1e3)),
            focal_length_mm=1000 * number("devices.lens.focalLength", default=0, within=(0, 10)),
        )

    @property
    def channels(self) -> list[int]:
        """Says of each of the first 2x2 pixels whether it is red (0), green (1) or blue (2)."""
        return ["rgb".index(colour[0]) for colour in self.bayer]

    @property
    def rgb_gains(self) -> np.ndarray:
        return np.array([self.gains[self.bayer.index(colour)] for colour in ("r", "gr", "b")])

    def balanced(self, rgb_gains: np.ndarray) -> Self:
        """Takes another white balance. The gain of green stays, and with it the brightness."""
        change = rgb_gains / self.rgb_gains
        return replace(self, gains=tuple((self.gains * change[self.channels] / change[1]).tolist()))

    def exif(self) -> bytes:
        """Makes the EXIF of pictures that are already upright and in sRGB."""
        tags, tag = Image.Exif(), ExifTags.Base
        tags.update({tag.Make: "Lytro", tag.Model: self.camera, tag.Orientation: 1})
        settings = {
            tag.DateTimeOriginal: self.taken and f"{self.taken:%Y:%m:%d %H:%M:%S}",
            tag.OffsetTimeOriginal: self.taken and "+00:00",
            tag.ExposureTime: float(self.exposure_seconds),
            tag.FNumber: round(float(self.f_number), 2),
            tag.ISOSpeedRatings: round(self.iso),
            tag.FocalLength: round(float(self.focal_length_mm), 2),
            tag.ColorSpace: 1,
        }
        tags[ExifTags.IFD.Exif] = {key: value for key, value in settings.items() if value}
        return as_bytes(tags)


def _time(metadata: Any) -> datetime | None:
    try:
        taken = datetime.fromisoformat(str(find(metadata, "devices.clock.zuluTime")).replace("_", ":"))
    except ValueError:
        return None
    taken = taken.astimezone(UTC) if taken.tzinfo and taken.year > 1 else taken
    return None if find(metadata, "devices.clock.isTimeValid") is False else taken
