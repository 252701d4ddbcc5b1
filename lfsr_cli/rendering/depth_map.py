"""A disparity map as numbers, in a PFM, and as a picture in which near is red and far is blue."""

import contextlib
from pathlib import Path

import cv2
import numpy as np

from lfsr_cli.errors import InputError
from lfsr_cli.formats.images.reading import read_image
from lfsr_cli.formats.images.writing import Encoding, write_image
from lfsr_cli.geometry.viewpoints import Viewpoints
from lfsr_cli.imaging.colour import from_unit
from lfsr_cli.lightfield import LightField, Metadata

SUFFIXES = (".pfm", ".png")
_MOST_PIXELS = 1_500_000
_NARROWEST_RANGE = 0.2  # A flat scene's noise is not spread over all the colours.


def with_full_depth(light_field: LightField) -> Viewpoints:
    """Estimates the disparity at a higher resolution than a refocus needs."""
    return Viewpoints(light_field.upright(), _MOST_PIXELS)


def range_of(disparity: np.ndarray) -> list[float]:
    return np.quantile(disparity, (0.005, 0.995)).tolist()


def files_of(path: Path) -> list[Path]:
    """Gives the PFM and the PNG of which `path` is one."""
    return [path if path.suffix.lower() == suffix else path.with_suffix(suffix) for suffix in SUFFIXES]


def write_depth_map(path: Path, disparity: np.ndarray) -> None:
    numbers, picture = files_of(path)
    numbers.write_bytes(cv2.imencode(".pfm", disparity)[1].data)
    write_image(picture, _coloured(disparity), 255, Metadata(), Encoding())


def is_written_pair(path: Path) -> bool:
    """Tells whether the two files are lfsr's, which shows in that the picture follows from the numbers."""
    with contextlib.suppress(InputError, OSError):
        numbers, picture = (read_image(file).data[0, 0] for file in files_of(path))
        if numbers.shape == (*picture.shape[:2], 1) and np.isfinite(numbers).all():
            return np.array_equal(_coloured(numbers[..., 0].astype(np.float32)), picture)
    return False


def _coloured(disparity: np.ndarray) -> np.ndarray:
    low, high = range_of(disparity)
    shades = from_unit(0.5 + 0.9 * (disparity - (low + high) / 2) / max(high - low, _NARROWEST_RANGE), 255, np.uint8)
    return cv2.applyColorMap(shades, cv2.COLORMAP_TURBO)[..., ::-1]
