"""The lens grid and the fall-off under each lens for one capture, from its white image or from itself."""

import contextlib
import hashlib
import logging
from dataclasses import dataclass

import cv2
import numpy as np
import platformdirs

from lfsr_cli.errors import InputError, about
from lfsr_cli.lytro import sensor
from lfsr_cli.lytro.calibration import NO_WHITE, Choice
from lfsr_cli.lytro.frames import Frame, unpack
from lfsr_cli.lytro.grid import LensGrid, estimate_fall_off, measure_grid
from lfsr_cli.lytro.harmonics import LensPattern
from lfsr_cli.lytro.metadata import FrameInfo

log = logging.getLogger(__name__)

_FITS = 0.8  # A white image's lens centres may lie this many pixels from the photograph's.
_MOST_TEXTURE = 0.05  # Most of a white image lies within this share of a smooth surface.
_MOST_CLIPPED = 0.3


@dataclass(frozen=True)
class Optics:
    grid: LensGrid
    fall_off: np.ndarray
    description: str


def find_optics(mosaic: np.ndarray, info: FrameInfo, choice: Choice) -> Optics:
    """A white image taken at another zoom has its outer lenses elsewhere, so the photograph is measured as well."""
    pattern = LensPattern.of(mosaic, info.pitch)
    white, description = _white_optics(choice), choice.description
    if choice.white and not white:
        description = NO_WHITE
    try:
        own = measure_grid(pattern, info.pitch, info.rotation)
    except InputError as error:
        if white is None:
            raise InputError(f"{error}; give the camera's white images with --calibration") from error
        return white
    if white:
        if (distance := white.grid.distance_to(own, mosaic.shape)) < _FITS:
            return white
        description += f" is {distance:.1f} pixels off; measured on the photograph instead"
    return Optics(own, estimate_fall_off(pattern, own), description)


def _white_optics(choice: Choice) -> Optics | None:
    if choice.white is None:
        return None
    try:
        with about(choice.description, InputError):
            fall_off, grid = _from_white(choice.white)
    except InputError as error:
        if choice.was_given:
            raise
        log.warning("%s; going on without it", error)
        return None
    return Optics(grid, fall_off, choice.description)


def _check_even(mosaic: np.ndarray, pitch: float) -> None:
    """Whatever a white image shows would be divided out of every picture."""
    size = [max(1, int(side / (4 * pitch))) for side in mosaic.shape[::-1]]
    levels = np.log(cv2.resize(mosaic, size, interpolation=cv2.INTER_AREA).clip(1e-3))
    # The main lens darkens the frame smoothly toward its corners, which is what a white image is there to show.
    rows, columns = np.indices(levels.shape) / max(size)
    smooth = np.polynomial.polynomial.polyvander2d(rows.ravel(), columns.ravel(), (4, 4))
    texture = np.abs(levels.ravel() - smooth @ np.linalg.lstsq(smooth, levels.ravel())[0])
    if np.quantile(texture, 0.8) > _MOST_TEXTURE or (mosaic[::7, ::7] > 0.98).mean() > _MOST_CLIPPED:
        raise InputError("is not evenly lit, or is overexposed; a white wall must fill the frame")


def _from_white(white: Frame) -> tuple[np.ndarray, LensGrid]:
    payload = white.payload()
    mosaic = sensor.linear_mosaic(unpack(payload, white.info), white.info)
    _check_even(mosaic, white.info.pitch)
    cache = platformdirs.user_cache_path("lfsr") / "lens-grids-1" / f"{hashlib.sha1(payload).hexdigest()}.npy"
    try:
        stored = np.load(cache)
        grid = LensGrid(stored[0], stored[1:])
    except (OSError, ValueError, EOFError):
        grid = measure_grid(LensPattern.of(mosaic, white.info.pitch), white.info.pitch, white.info.rotation)
        with contextlib.suppress(OSError):  # The cache only saves time.
            cache.parent.mkdir(parents=True, exist_ok=True)
            np.save(cache, np.vstack([grid.origin, grid.basis]))
    return sensor.as_fall_off(mosaic), grid
