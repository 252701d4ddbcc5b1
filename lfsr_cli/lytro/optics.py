"""The lens grid and the fall-off under each lens for one capture, from its white image or from itself."""

import contextlib
import hashlib
from dataclasses import dataclass

import numpy as np
import platformdirs

from lfsr_cli.errors import InputError, about
from lfsr_cli.lytro import sensor
from lfsr_cli.lytro.calibration import Choice
from lfsr_cli.lytro.frames import Frame, unpack
from lfsr_cli.lytro.grid import LensGrid, estimate_fall_off, measure_grid
from lfsr_cli.lytro.harmonics import LensPattern
from lfsr_cli.lytro.metadata import FrameInfo

_FITS = 0.8  # pixels between a white image's lens centres and the photograph's, at worst


@dataclass(frozen=True)
class Optics:
    grid: LensGrid
    fall_off: np.ndarray
    description: str


def find_optics(mosaic: np.ndarray, info: FrameInfo, choice: Choice) -> Optics:
    """A white image taken at another zoom has its outer lenses elsewhere, so the photograph is measured as well."""
    pattern, description = LensPattern.of(mosaic, info.pitch), choice.description
    try:
        own = measure_grid(pattern, info.pitch, info.rotation)
    except InputError as error:
        if choice.white is None:
            raise InputError(f"{error}; give the camera's white images with --calibration") from error
        own = None
    if choice.white is not None:
        with about(choice.description, InputError):
            fall_off, grid = _from_white(choice.white)
        if own is None or (distance := grid.distance_to(own, mosaic.shape)) < _FITS:
            return Optics(grid, fall_off, description)
        description += f" is {distance:.1f} pixels off; measured on the photograph instead"
    assert own is not None
    return Optics(own, estimate_fall_off(pattern, own), description)


def _from_white(white: Frame) -> tuple[np.ndarray, LensGrid]:
    payload = white.payload()
    mosaic = sensor.linear_mosaic(unpack(payload, white.info), white.info)
    cache = platformdirs.user_cache_path("lfsr") / "lens-grids-1" / f"{hashlib.sha1(payload).hexdigest()}.npy"
    try:
        stored = np.load(cache)
        grid = LensGrid(stored[0], stored[1:])
    except (OSError, ValueError, EOFError):
        grid = measure_grid(LensPattern.of(mosaic, white.info.pitch), white.info.pitch, white.info.rotation)
        with contextlib.suppress(OSError):  # it only saves time
            cache.parent.mkdir(parents=True, exist_ok=True)
            np.save(cache, np.vstack([grid.origin, grid.basis]))
    return sensor.as_fall_off(mosaic), grid
