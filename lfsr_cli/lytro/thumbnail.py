"""The small picture that the camera developed itself, and how far a decode lies from it."""

import io
import logging
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image, ImageOps

from lfsr_cli.errors import InputError, parsing
from lfsr_cli.imaging.colour import grey, srgb_to_linear, to_unit
from lfsr_cli.lytro.frames import Frame
from lfsr_cli.lytro.metadata import FrameInfo
from lfsr_cli.lytro.sensor import Overview
from lfsr_cli.metadata.exif import upright

log = logging.getLogger(__name__)

_SIDE = 32  # Both pictures are reduced to this, so that a slightly different crop does not matter.
_SAME_SCENE = 0.7  # This is the correlation of their shapes.
_CLEARLY_BETTER = 0.2
_MIDTONES = (0.03, 0.6)  # The camera's tone curve bends what is darker or brighter.
_FEWEST_MIDTONES = 30
_MOST_STOPS, _MOST_CAST = 2 / 3, 0.25  # Up to so many stops, a difference may be a matter of taste.
_GREY = 3  # The colours of a black-and-white thumbnail differ by no more than this, of 255.


@dataclass(frozen=True)
class Comparison:
    """Says what would bring the decode to the thumbnail. What could not be measured is None."""

    likeness: float
    turn: int = 1
    """An EXIF orientation."""
    stops: float | None = None
    red_stops: float | None = None
    """How much more red than green the thumbnail has, in the sensor's colours."""
    blue_stops: float | None = None

    @property
    def exposure_is_off(self) -> bool:
        return abs(self.stops or 0) > _MOST_STOPS

    @property
    def colour_is_off(self) -> bool:
        return max(abs(self.red_stops or 0), abs(self.blue_stops or 0)) > _MOST_CAST


def read_thumbnail(capture: Frame) -> np.ndarray | None:
    """Gives 8-bit sRGB (H, W, 3). A capture can be decoded without it, so a damaged one counts as none."""
    if capture.thumbnail is None:
        return None
    try:
        with parsing("a JPEG"), Image.open(io.BytesIO(capture.thumbnail()), formats=["JPEG"]) as image:
            return np.asarray(ImageOps.exif_transpose(image).convert("RGB"))
    except InputError as error:
        log.warning("%s: its thumbnail %s; going on without it", capture.name, error)
        return None


def compare(overview: Overview, info: FrameInfo, thumbnail: np.ndarray) -> Comparison:
    matrix = np.reshape(info.colour_matrix, (3, 3))
    theirs = _small(srgb_to_linear(to_unit(thumbnail, 255)))
    ours = _small(overview.colours * np.float32(info.exposure_gain * info.rgb_gains))
    likenesses = {turn: _likeness(upright(ours, turn, [(0, 1)]), theirs) for turn in range(1, 9)}
    # The thumbnail may lie as the sensor does, or be upright already.
    expected = max(1, info.orientation, key=likenesses.__getitem__)
    best = max(likenesses, key=likenesses.__getitem__)
    match = best if likenesses[best] > likenesses[expected] + _CLEARLY_BETTER else expected
    if likenesses[match] < _SAME_SCENE:
        return Comparison(likenesses[match])
    turn = 1 if match == expected else match
    ours, is_blown = (upright(each, match, [(0, 1)]) for each in (ours, _small(overview.blown) > 0))
    brightness = grey(theirs)
    usable = (brightness > _MIDTONES[0]) & (brightness < _MIDTONES[1]) & ~is_blown
    if usable.sum() < _FEWEST_MIDTONES:
        return Comparison(likenesses[match], turn)
    ratios = np.log2((theirs[usable] @ np.linalg.pinv(matrix).T).clip(1e-5) / ours[usable].clip(1e-5))
    stops = float(np.median(grey(ratios)))
    if np.ptp(thumbnail, axis=2).max() <= _GREY:
        return Comparison(likenesses[match], turn, stops)
    red, _, blue = np.median(ratios - ratios[:, 1:2], 0).tolist()
    return Comparison(likenesses[match], turn, stops, red, blue)


def _small(picture: np.ndarray) -> np.ndarray:
    return cv2.resize(picture, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)


def _likeness(ours: np.ndarray, theirs: np.ndarray) -> float:
    """Correlates their shapes, whatever their exposure, and apart from any slope of brightness across the frame."""
    first, second = (levels - cv2.GaussianBlur(levels, (0, 0), _SIDE / 6) for levels in map(_levels, (ours, theirs)))
    return float((first * second).sum() / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-9))


def _levels(linear: np.ndarray) -> np.ndarray:
    return np.sqrt(grey(linear).clip(0))
