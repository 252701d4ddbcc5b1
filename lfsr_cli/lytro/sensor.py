"""From the sensor's values to linear, white-balanced camera RGB at every pixel."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from lfsr_cli.lytro.metadata import FrameInfo
from lfsr_cli.parallel import parallel_map

RGB_BLACK, RGB_WHITE = 512, 16_384
"""Where 0 and 1 lie in the 16 bits that are demosaiced: noise below black and highlights above white both count."""
_DARKEST_WHITE = 0.08  # Between the lenses there is too little light to divide by.
_NEARLY_BLOWN, _BLOWN = 0.92, 0.98  # A pixel is trusted less and less between these levels.
_ALL_BLOWN = 1.1  # This stays above white whatever noise the white image has.
_STRIP_ROWS = 32  # So many rows of the mosaic stay in the processor's cache.
_OVERVIEW_SIDE = 64
_RING = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], np.uint8)


@dataclass(frozen=True)
class Overview:
    """A very small picture of the whole frame."""

    colours: np.ndarray
    """The sensor's own linear red, green and blue, as (H, W, 3)."""
    blown: np.ndarray
    """The share of the sensor's pixels that are blown, as (H, W)."""


def linear_mosaic(values: np.ndarray, info: FrameInfo) -> np.ndarray:
    """Gives float32 with 0 at black and 1 where the sensor clips, without hot pixels."""
    mosaic = np.empty(values.shape, np.float32)
    for plane, out, black, white in zip(_planes(values), _planes(mosaic), info.black, info.white, strict=True):
        plane = _without_hot_pixels(np.ascontiguousarray(plane), black, white)
        np.multiply(plane - np.float32(black), np.float32(1 / (white - black)), out=out)
    return mosaic


def as_fall_off(white: np.ndarray) -> np.ndarray:
    """Makes a white image's mosaic neutral, or white balance would be applied twice, and puts its top at 1."""
    for plane in _planes(white):
        plane /= max(1e-6, plane[::3, ::3].mean())
    white /= max(1e-6, np.quantile(white[::7, ::7], 0.999))
    return white


def overview(mosaic: np.ndarray, fall_off: np.ndarray, info: FrameInfo) -> Overview:
    size = _OVERVIEW_SIDE, _OVERVIEW_SIDE
    step = 2 * max(1, len(mosaic) // (8 * _OVERVIEW_SIDE))

    def reduced(values: np.ndarray) -> np.ndarray:
        """Gives the mean of each of the four Bayer planes, from some of the rows."""
        pairs = (values[row::step].reshape(-1, info.width // 2, 2) for row in (0, 1))
        return np.dstack([cv2.resize(pair, size, interpolation=cv2.INTER_AREA) for pair in pairs])

    planes = reduced(mosaic) / np.maximum(reduced(fall_off), _DARKEST_WHITE)
    blown = cv2.resize((mosaic[:: step + 1] > _BLOWN).astype(np.float32), size, interpolation=cv2.INTER_AREA)
    return Overview(planes[..., [info.channels.index(channel) for channel in range(3)]], blown)


def blown_level(info: FrameInfo) -> float:
    """Gives the linear light, with white at 1, that stands for a place where every colour is blown."""
    return max(1, info.exposure_gain * max(info.gains))


def camera_rgb(mosaic: np.ndarray, fall_off: np.ndarray, info: FrameInfo) -> np.ndarray:
    """Gives uint16 (H, W, 3) in which RGB_WHITE is the `blown_level`. Both arguments are overwritten."""
    gains = np.array(info.gains, np.float32) * np.float32(info.exposure_gain / blown_level(info))
    levels = np.empty(mosaic.shape, np.uint16)

    def develop(top: int) -> None:
        rows = slice(top, top + _STRIP_ROWS)
        strip = mosaic[rows]
        _balance(strip, gains)
        strip /= np.maximum(fall_off[rows], _DARKEST_WHITE, out=fall_off[rows])
        levels[rows] = cv2.addWeighted(strip, RGB_WHITE - RGB_BLACK, strip, 0, RGB_BLACK, dtype=cv2.CV_16U)

    parallel_map(develop, range(0, len(mosaic), _STRIP_ROWS))
    pattern = "".join(colour[0] for colour in info.bayer).upper()
    return cv2.cvtColor(levels, getattr(cv2, f"COLOR_Bayer{pattern}2RGB_EA"))


def _balance(mosaic: np.ndarray, gains: np.ndarray) -> None:
    """Applies the gains in place, and fills in what is blown, which would otherwise turn pink or grey.

    A blown colour is taken to be as bright as the brightest in its 2x2 pixels. The colours clip at different levels
    of light, so a highlight keeps its shape until the last one has. Where all are blown, the value is white.
    """
    planes = list(_planes(mosaic))
    places = np.nonzero(functools.reduce(np.maximum, planes) > _NEARLY_BLOWN)
    cells = np.stack([plane[places] for plane in planes])
    doubt = ((cells - _NEARLY_BLOWN) / (_BLOWN - _NEARLY_BLOWN)).clip(0, 1)
    cells *= gains[:, None]
    cells += doubt * (cells.max(0) - cells)
    cells += doubt.min(0) * (_ALL_BLOWN - cells)
    for plane, gain, filled in zip(planes, gains, cells, strict=True):
        plane *= gain
        plane[places] = filled


def _planes(mosaic: np.ndarray) -> Iterator[np.ndarray]:
    return (mosaic[row::2, column::2] for row, column in np.ndindex(2, 2))


def _without_hot_pixels(plane: np.ndarray, black: float, white: float) -> np.ndarray:
    """A lens spreads any point over many pixels, so one far above all its neighbours of the same colour is a fault."""
    brightest = cv2.dilate(plane, _RING)
    limit = cv2.addWeighted(brightest, 1.3, brightest, 0, 0.03 * (white - black) - 0.3 * black)
    return cv2.copyTo(cv2.medianBlur(plane, 3), cv2.compare(plane, limit, cv2.CMP_GT), plane)
