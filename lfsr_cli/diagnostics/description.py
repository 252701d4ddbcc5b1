"""What `lfsr info` says of an input."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from lfsr_cli.errors import InputError, about
from lfsr_cli.exif import camera_settings
from lfsr_cli.formats import reading as table
from lfsr_cli.geometry.disparity import estimate_disparity
from lfsr_cli.geometry.normalised_views import NormalisedViews
from lfsr_cli.geometry.orientation import fit_parallax
from lfsr_cli.lightfield import LightField, center_of
from lfsr_cli.lytro.frames import open_capture

_SURVEY_SIDE = 160  # views are reduced to this for their parallax


def describe(path: Path, reading: table.ReadOptions, decode: bool = False) -> dict[str, Any]:
    """From the central 3x3 views. A raw capture is described from its metadata alone unless `decode`."""
    is_raw = table.kind_of(path) == "raw"
    if is_raw and not decode:
        from lfsr_cli.lytro.decode import foresee

        with about(path, InputError):
            light_field = foresee(path, reading.calibration)
    else:
        light_field = table.read(path, replace(reading, views=3))
    facts = {"path": str(path), **_of_views(light_field), "size_is_exact": decode or not is_raw}
    if is_raw:
        info = open_capture(path).info
        facts["camera"] |= {"zoom_step": info.zoom_step, "focus_step": info.focus_step}
    return facts


def _of_views(light_field: LightField) -> dict[str, Any]:
    height, width, channels = light_field.data.shape[2:]
    survey = NormalisedViews.of(light_field.no_larger_than(_SURVEY_SIDE)) if light_field.grid != (1, 1) else None
    has_parallax = survey and (survey.orientation or fit_parallax(survey.views))
    return {
        "form": light_field.metadata.form,
        "grid": list(light_field.metadata.stored_grid or light_field.grid),
        "height": height,
        "width": width,
        "channels": channels,
        "dtype": light_field.data.dtype.name,
        "bit_depth": 8 * light_field.data.dtype.itemsize,
        "white": light_field.white,
        "disparity_range": _disparity_range(survey, max(height, width)) if survey and has_parallax else None,
        "orientation": str(survey.orientation) if survey and survey.orientation else None,
        "camera": camera_settings(light_field.metadata.exif) or None,
        "calibration": light_field.metadata.calibration,
    }


def _disparity_range(survey: NormalisedViews, longest_side: int) -> list[float]:
    """Of all but the nearest and farthest 2% of the textured pixels."""
    center = center_of(survey.grid)
    texture = cv2.morphologyEx(survey.views[center], cv2.MORPH_GRADIENT, np.ones((3, 3)))
    disparity = estimate_disparity(survey.views, center, ~survey.dead)[texture >= np.median(texture)]
    limits = np.quantile(disparity, (0.02, 0.98)) * longest_side / max(texture.shape)
    return [round(float(limit), 1) + 0.0 for limit in limits]
