"""From a raw capture to upright 16-bit sRGB views."""

import logging
import math
from pathlib import Path

import cv2
import numpy as np

from lfsr_cli.forms import Form
from lfsr_cli.imaging.colour import linear_to_srgb16
from lfsr_cli.lightfield import LightField, Metadata, center_of
from lfsr_cli.lytro import sensor
from lfsr_cli.lytro.calibration import Calibration
from lfsr_cli.lytro.frames import open_capture, unpack
from lfsr_cli.lytro.grid import LensGrid
from lfsr_cli.lytro.metadata import FrameInfo
from lfsr_cli.lytro.optics import find_optics
from lfsr_cli.lytro.views import ViewSampler, usable_views
from lfsr_cli.metadata.exif import upright
from lfsr_cli.parallel import parallel_map

log = logging.getLogger(__name__)


def decode(path: Path, views: int | None, calibration: Calibration) -> LightField:
    """Decodes the central `views` x `views`, or with None, all the usable ones."""
    capture = open_capture(path, calibration.listings)
    info = capture.info
    choice = calibration.choose(capture, path)
    mosaic = sensor.linear_mosaic(unpack(capture.payload(), info), info)
    optics = find_optics(mosaic, info, choice)
    log.info("%s: %s capture, %s", path, info.camera, optics.description)
    grid, description = optics.grid, optics.description
    rgb = sensor.camera_rgb(mosaic, optics.fall_off, info)
    del mosaic, optics  # They take 330 MB for the Illum.
    data = upright(_views(rgb, grid, info, views), info.orientation, [(0, 1), (2, 3)])
    return LightField(np.ascontiguousarray(data), 65535.0, _metadata(path, info, description))


def foresee(path: Path, calibration: Calibration) -> LightField:
    """Gives one black view with the metadata that `decode` would give, and its size to within a few pixels."""
    capture = open_capture(path, calibration.listings)
    info = capture.info
    choice = calibration.choose(capture, path)
    size = ViewSampler(LensGrid.regular(info.pitch, info.rotation), (info.height, info.width)).size
    view = upright(np.zeros((1, 1, *size, 3), np.uint16), info.orientation, [(2, 3)])
    return LightField(view, 65535.0, _metadata(path, info, choice.description))


def _metadata(path: Path, info: FrameInfo, calibration: str) -> Metadata:
    side = usable_views(info.pitch)
    return Metadata(source=path, form=Form.RAW, exif=info.exif(), calibration=calibration, stored_grid=(side, side))


def _views(rgb: np.ndarray, grid: LensGrid, info: FrameInfo, wanted: int | None) -> np.ndarray:
    sampler = ViewSampler(grid, rgb.shape)
    count = min(wanted or usable_views(grid.pitch), 2 * int(grid.pitch / 2 - 0.4) + 1)
    matrix = np.reshape(info.colour_matrix, (3, 3)) * info.exposure_gain / (sensor.RGB_WHITE - sensor.RGB_BLACK)
    to_linear_srgb = np.column_stack([matrix, -sensor.RGB_BLACK * matrix.sum(1)])
    data = np.zeros((count, count, *sampler.size, 3), np.uint16)

    def develop(position: tuple[int, ...]) -> None:
        down, right = np.subtract(position, center_of(data.shape)).tolist()
        if math.hypot(down, right) < grid.pitch / 2:  # Farther out is the next lens, so the view stays black.
            data[position] = linear_to_srgb16(cv2.transform(sampler.view(rgb, down, right), to_linear_srgb))

    parallel_map(develop, np.ndindex(count, count))
    return data
