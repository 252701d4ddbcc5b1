"""From a raw capture to upright 16-bit sRGB views."""

import logging
import math
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from lfsr_cli.files.listings import Listings
from lfsr_cli.forms import Form
from lfsr_cli.imaging.colour import from_unit, linear_to_srgb16
from lfsr_cli.imaging.highlights import fold_highlights
from lfsr_cli.lightfield import LightField, Metadata, center_of
from lfsr_cli.lytro import sensor
from lfsr_cli.lytro.calibration import Calibration
from lfsr_cli.lytro.development import Development, settle
from lfsr_cli.lytro.frames import open_capture, unpack
from lfsr_cli.lytro.grid import LensGrid
from lfsr_cli.lytro.metadata import FrameInfo
from lfsr_cli.lytro.optics import find_optics
from lfsr_cli.lytro.thumbnail import read_thumbnail
from lfsr_cli.lytro.views import ViewSampler, usable_views
from lfsr_cli.metadata.exif import upright
from lfsr_cli.parallel import parallel_map

log = logging.getLogger(__name__)


def decode(
    path: Path, views: int | None, needed: int | None, calibration: Calibration, development: Development
) -> LightField:
    """Decodes the central `views` x `views`, or with None, all the usable ones, but no more than are `needed`."""
    capture = open_capture(path, calibration.listings)
    choice = calibration.choose(capture, path)
    mosaic = sensor.linear_mosaic(unpack(capture.payload(), capture.info), capture.info)
    optics = find_optics(mosaic, capture.info, choice)
    log.info("%s: %s capture, %s", path, capture.info.camera, optics.description)
    settled = settle(capture, mosaic, optics.fall_off, development)
    grid, metadata = optics.grid, _metadata(path, capture.info, optics.description)
    rgb = sensor.camera_rgb(mosaic, optics.fall_off, settled.info)
    del mosaic, optics  # They take 330 MB for the Illum.
    views = views or usable_views(grid.pitch)
    data, brightest = developed_views(rgb, grid, settled.info, min(views, needed or views))
    for turn in (settled.turn, capture.info.orientation):
        data = upright(data, turn, [(0, 1), (2, 3)])
    metadata = replace(metadata, brightest=brightest, against_thumbnail=settled.against_thumbnail)
    return LightField(np.ascontiguousarray(data), 65535.0, metadata)


def embedded_preview(path: Path, listings: Listings) -> LightField | None:
    """Gives the camera's own thumbnail, upright, without reading the sensor's data."""
    capture = open_capture(path, listings)
    if (picture := read_thumbnail(capture)) is None:
        return None
    if picture.shape[0] <= picture.shape[1]:  # The sensors are no taller than wide, so a tall one is upright already.
        picture = np.ascontiguousarray(upright(picture, capture.info.orientation, [(0, 1)]))
    return LightField.from_array(picture, Metadata(source=path, form=Form.RAW, exif=capture.info.exif()))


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


def developed_views(rgb: np.ndarray, grid: LensGrid, info: FrameInfo, wanted: int | None) -> tuple[np.ndarray, float]:
    """Gives the views, and the linear light that their white stands for."""
    sampler = ViewSampler(grid, rgb.shape)
    count = min(wanted or usable_views(grid.pitch), 2 * int(grid.pitch / 2 - 0.4) + 1)
    blown = sensor.blown_level(info)
    matrix = np.reshape(info.colour_matrix, (3, 3)) * blown / (sensor.RGB_WHITE - sensor.RGB_BLACK)
    to_linear_srgb = np.column_stack([matrix, -sensor.RGB_BLACK * matrix.sum(1)])
    # The median keeps noise from passing for a highlight.
    central = cv2.medianBlur(cv2.transform(sampler.view(rgb, 0, 0), to_linear_srgb), 3)
    brightest = float(np.clip(central.max(), 1, blown))
    curve = linear_to_srgb16(fold_highlights(np.linspace(0, brightest, 2**16, dtype=np.float32), brightest))
    data = np.zeros((count, count, *sampler.size, 3), np.uint16)

    def develop(position: tuple[int, ...]) -> None:
        down, right = np.subtract(position, center_of(data.shape)).tolist()
        if math.hypot(down, right) < grid.pitch / 2:  # Farther out is the next lens, so the view stays black.
            linear = cv2.transform(sampler.view(rgb, down, right), to_linear_srgb / brightest)
            data[position] = curve.take(from_unit(linear, 65535, np.uint16))

    parallel_map(develop, np.ndindex(count, count))
    return data, brightest
