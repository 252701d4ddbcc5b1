"""A disparity map as numbers in a PFM, as a picture in which near is red, and in grey for a photo editor."""

import contextlib
from pathlib import Path

import cv2
import numpy as np

from lfsr_cli.errors import InputError, about
from lfsr_cli.formats.images.reading import read_image
from lfsr_cli.formats.images.writing import Encoding, write_image
from lfsr_cli.imaging.colour import colour_channels, from_unit, grey, to_unit
from lfsr_cli.lightfield import Metadata

SUFFIXES = (".pfm", ".png")
MOST_PIXELS = 1_500_000
"""For a map that is the result itself, views of up to so many pixels are searched whole."""
_NARROWEST_RANGE = 0.2  # A flat scene's noise is not spread over all the shades.
_SHADES_USED = 0.9
_MOST_COLOUR = 0.02
_SAME_SHAPE = 0.02


def range_of(disparity: np.ndarray) -> list[float]:
    return np.quantile(disparity, (0.005, 0.995)).tolist()


def files_of(path: Path) -> list[Path]:
    """Gives the PFM and the PNG of which `path` is one."""
    return [path if path.suffix.lower() == suffix else path.with_suffix(suffix) for suffix in SUFFIXES]


def write_depth_map(path: Path, disparity: np.ndarray) -> None:
    numbers, picture = files_of(path)
    numbers.write_bytes(cv2.imencode(".pfm", disparity)[1].data)
    write_image(picture, _coloured(disparity), 255, Metadata(), Encoding())


def write_grey(path: Path, disparity: np.ndarray, estimate: np.ndarray) -> None:
    """The scale of grey follows from the `estimate` alone, since editors drop what a file says of itself."""
    write_image(path, _shades(disparity, estimate)[..., None], 1, Metadata(), Encoding())


def read_depth_map(path: Path, estimate: np.ndarray) -> np.ndarray:
    """Reads a grey picture of any size, or a PFM of disparities, for the scene that has this `estimate`."""
    with about(path, InputError):
        image = read_image(path).upright()
        stored = image.data[0, 0]
        (height, width), (view_height, view_width) = stored.shape[:2], estimate.shape
        if abs(width * view_height / (height * view_width) - 1) > _SAME_SHAPE:
            raise InputError(
                f"is {width}x{height} pixels, which is not the shape of the views, {view_width}x{view_height}"
            )
        if not np.isfinite(stored).all():
            raise InputError("holds NaN or infinity, and a depth map needs a value everywhere")
        middle, span = _scale_of(estimate)
        if path.suffix.lower() == ".pfm":
            # So wide a range is a unit other than pixels, and would take the renderer for ever.
            if np.abs(stored[..., 0] - middle).max() > 2 * span + 4:
                raise InputError("lies far outside the scene's disparities; a PFM must be in pixels a view")
            return np.ascontiguousarray(stored[..., 0], np.float32)
        colours = colour_channels(to_unit(stored, np.iinfo(stored.dtype).max if stored.dtype.kind == "u" else 1))
        if np.ptp(colours, axis=2).mean() > _MOST_COLOUR:
            raise InputError("is in colour, and a depth map is grey; `lfsr depth --grey` writes one")
        if stored.shape[2] % 2 == 0 and not stored[..., -1].all():
            raise InputError("has transparent parts, and a depth map needs a value everywhere; flatten it")
        return (middle + span * (grey(colours).clip(0, 1) - 0.5)).astype(np.float32)


def is_written_pair(path: Path) -> bool:
    """Tells whether the two files are lfsr's, which shows in that the picture follows from the numbers."""
    with contextlib.suppress(InputError, OSError):
        numbers, picture = (read_image(file).data[0, 0] for file in files_of(path))
        if numbers.shape == (*picture.shape[:2], 1) and np.isfinite(numbers).all():
            return bool((_coloured(numbers[..., 0].astype(np.float32)) == picture).mean() > 0.999)  # Some round apart.
    return False


def _scale_of(disparity: np.ndarray) -> tuple[float, float]:
    """Gives the disparity of the middle shade, and that from the darkest to the lightest."""
    low, high = range_of(disparity)
    return (low + high) / 2, max(high - low, _NARROWEST_RANGE) / _SHADES_USED


def _shades(disparity: np.ndarray, estimate: np.ndarray) -> np.ndarray:
    middle, span = _scale_of(estimate)
    return 0.5 + (disparity - middle) / span


def _coloured(disparity: np.ndarray) -> np.ndarray:
    return cv2.applyColorMap(from_unit(_shades(disparity, disparity), 255, np.uint8), cv2.COLORMAP_TURBO)[..., ::-1]
