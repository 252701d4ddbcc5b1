"""Settles the exposure, the white balance and the turn of a capture, before anything is clipped."""

import functools
import logging
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

import numpy as np

from lfsr_cli.lytro import sensor, white_balance
from lfsr_cli.lytro.frames import Frame
from lfsr_cli.lytro.metadata import FrameInfo
from lfsr_cli.lytro.thumbnail import Comparison, compare, read_thumbnail

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Development:
    """What the user asks for."""

    exposure: float = 0.0
    """In stops, against the camera's own exposure."""
    white_balance: float | Literal["shot", "auto"] = "shot"
    """A number is a temperature in kelvin."""


@dataclass(frozen=True)
class Settled:
    info: FrameInfo
    """It has the gains to develop with."""
    turn: int = 1
    """An EXIF orientation that is due before the capture's own."""
    against_thumbnail: dict[str, Any] | None = None


def settle(capture: Frame, mosaic: np.ndarray, fall_off: np.ndarray, wanted: Development) -> Settled:
    """Starts from the metadata, follows the camera's thumbnail where that is clearly off, and then the user."""
    thumbnail = read_thumbnail(capture)
    overview = functools.cache(lambda: sensor.overview(mosaic, fall_off, capture.info))
    settled = Settled(capture.info)
    if thumbnail is not None:
        settled = _following(compare(overview(), capture.info, thumbnail), capture, wanted)
    info = replace(settled.info, exposure_gain=settled.info.exposure_gain * 2**wanted.exposure)
    if wanted.white_balance == "auto":
        is_usable = overview().blown <= np.quantile(overview().blown, 0.1)
        info = info.balanced(white_balance.gains_for_scene(overview().colours[is_usable], info))
    elif wanted.white_balance != "shot":
        info = info.balanced(white_balance.gains_for_temperature(wanted.white_balance, info))
    return replace(settled, info=info)


def _following(found: Comparison, capture: Frame, wanted: Development) -> Settled:
    info = capture.info
    followed = ["orientation"] if found.turn != 1 else []
    if found.stops and found.exposure_is_off:
        info = replace(info, exposure_gain=info.exposure_gain * 2**found.stops)
        followed.append("exposure")
    if found.colour_is_off and wanted.white_balance == "shot":
        info = info.balanced(info.rgb_gains * np.exp2([found.red_stops or 0, 0, found.blue_stops or 0]))
        followed.append("colour")
    if followed:
        message = "%s: followed the camera's thumbnail in %s; lfsr info --decode shows how far the metadata was off"
        log.warning(message, capture.name, " and ".join(followed))
    measures = {name: value and round(value, 2) for name, value in asdict(found).items()}
    return Settled(info, found.turn, {**measures, "followed": followed})
