"""What `lfsr info` says of an input."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from lfsr_cli.exif import camera_settings
from lfsr_cli.formats import table
from lfsr_cli.geometry.disparity import scene_disparity
from lfsr_cli.geometry.levelled import Levelled
from lfsr_cli.geometry.orientation import fit_parallax
from lfsr_cli.imaging.crops import central_crop
from lfsr_cli.lytro.frames import open_capture
from lfsr_cli.lytro.views import usable_views

_SURVEY_PIXELS = 30_000  # views are reduced to this for the range of disparity


def describe(path: Path, reading: table.ReadOptions) -> dict[str, Any]:
    light_field = table.read(path, replace(reading, raw_views=3))
    rows, columns, height, width, channels = light_field.data.shape
    field = Levelled.of(light_field.central(3)) if rows * columns > 1 else None
    camera = camera_settings(light_field.metadata.exif)
    if light_field.metadata.form == "raw":
        frame = open_capture(path).info
        rows = columns = usable_views(frame.pitch)
        camera |= {"zoom_step": frame.zoom_step, "focus_step": frame.focus_step}
    return {
        "path": str(path),
        "form": light_field.metadata.form,
        "grid": [rows, columns],
        "height": height,
        "width": width,
        "channels": channels,
        "dtype": light_field.data.dtype.name,
        "bit_depth": 8 * light_field.data.dtype.itemsize,
        "white": light_field.white,
        "disparity_range": _disparity_range(field) if field and fit_parallax(central_crop(field.views, 768)) else None,
        "orientation": str(field.orientation) if field and field.orientation else None,
        "camera": camera or None,
        "calibration": light_field.metadata.calibration,
    }


def _disparity_range(field: Levelled) -> list[float]:
    """Of all but the nearest and farthest 2% of the textured pixels."""
    reference = field.grid[0] // 2, field.grid[1] // 2
    texture = cv2.morphologyEx(field.views[reference], cv2.MORPH_GRADIENT, np.ones((3, 3)))
    disparity = scene_disparity(field, reference, _SURVEY_PIXELS)[texture >= np.median(texture)]
    return [round(float(limit), 1) + 0.0 for limit in np.quantile(disparity, (0.02, 0.98))]
