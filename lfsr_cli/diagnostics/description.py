"""What `lfsr info` says of an input."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np

from lfsr_cli.errors import InputError, about
from lfsr_cli.formats.reading import Reader
from lfsr_cli.formats.sniffing import form_of
from lfsr_cli.forms import Form
from lfsr_cli.geometry.disparity import estimate_disparity
from lfsr_cli.geometry.normalised_views import NormalisedViews
from lfsr_cli.geometry.orientation import fit_parallax
from lfsr_cli.imaging.resize import no_larger_than
from lfsr_cli.lightfield import LightField, center_of
from lfsr_cli.lytro.frames import open_capture
from lfsr_cli.metadata.exif import camera_settings

_SURVEY_SIDE = 160  # Views are reduced to this for their parallax.
_SURVEY_VIEWS = 3


def describe(path: Path, reader: Reader, decode: bool = False) -> dict[str, Any]:
    """Judges by the central 3x3 views. A raw capture is described from its metadata alone unless `decode`."""
    with about(path, InputError):
        is_raw = form_of(path) == Form.RAW
    if is_raw and not decode:
        from lfsr_cli.lytro.decode import foresee

        with about(path, InputError):
            light_field = foresee(path, reader.calibration)
    else:
        light_field = reader.read(path, _SURVEY_VIEWS)
    facts = {"path": str(path), **_of_views(light_field), "size_is_exact": decode or not is_raw}
    if is_raw:
        info = open_capture(path, reader.listings).info
        facts["camera"] |= {"zoom_step": info.zoom_step, "focus_step": info.focus_step}
    return facts


def _of_views(light_field: LightField) -> dict[str, Any]:
    height, width, channels = light_field.data.shape[2:]
    survey = NormalisedViews.of(no_larger_than(light_field, _SURVEY_SIDE)) if light_field.grid != (1, 1) else None
    has_parallax = survey and (survey.orientation or fit_parallax(survey.views))
    return {
        "form": str(light_field.metadata.form),
        "variable": light_field.metadata.variable,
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
        "has_location": light_field.metadata.has_location,
        "calibration": light_field.metadata.calibration,
        "against_thumbnail": light_field.metadata.against_thumbnail,
    }


def _disparity_range(survey: NormalisedViews, longest_side: int) -> list[float]:
    """Spans all but the nearest and farthest 2% of the textured pixels."""
    center = center_of(survey.grid)
    texture = cv2.morphologyEx(survey.views[center], cv2.MORPH_GRADIENT, np.ones((3, 3)))
    disparity = estimate_disparity(survey.views, center, ~survey.dead)[texture >= np.median(texture)]
    limits = np.quantile(disparity, (0.02, 0.98)) * longest_side / max(texture.shape)
    return [round(float(limit), 1) + 0.0 for limit in limits]
