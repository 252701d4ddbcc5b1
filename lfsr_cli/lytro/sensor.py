"""From the sensor's values to linear, white-balanced camera RGB at every pixel."""

from collections.abc import Iterator

import cv2
import numpy as np

from lfsr_cli.lytro.metadata import FrameInfo

RGB_BLACK, RGB_WHITE = 512, 16_384
"""Where 0 and 1 lie in the 16 bits that are demosaiced: noise below black and highlights above white both count."""
_DARKEST_WHITE = 0.08  # Between the lenses there is too little light to divide by.
_RING = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], np.uint8)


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


def camera_rgb(mosaic: np.ndarray, fall_off: np.ndarray, info: FrameInfo) -> np.ndarray:
    """Gives uint16 (H, W, 3) from RGB_BLACK to RGB_WHITE and beyond. Both arguments are overwritten."""
    for plane, gain in zip(_planes(mosaic), info.gains, strict=True):
        plane *= gain
    # All colours stop where the first one clips, or blown highlights turn pink.
    np.minimum(mosaic, min(info.gains), out=mosaic)
    mosaic /= np.maximum(fall_off, _DARKEST_WHITE, out=fall_off)
    levels = cv2.addWeighted(mosaic, RGB_WHITE - RGB_BLACK, mosaic, 0, RGB_BLACK, dtype=cv2.CV_16U)
    pattern = "".join(colour[0] for colour in info.bayer).upper()
    return cv2.cvtColor(levels, getattr(cv2, f"COLOR_Bayer{pattern}2RGB_EA"))


def _planes(mosaic: np.ndarray) -> Iterator[np.ndarray]:
    return (mosaic[row::2, column::2] for row, column in np.ndindex(2, 2))


def _without_hot_pixels(plane: np.ndarray, black: float, white: float) -> np.ndarray:
    """A lens spreads any point over many pixels, so one far above all its neighbours of the same colour is a fault."""
    brightest = cv2.dilate(plane, _RING)
    limit = cv2.addWeighted(brightest, 1.3, brightest, 0, 0.03 * (white - black) - 0.3 * black)
    return cv2.copyTo(cv2.medianBlur(plane, 3), cv2.compare(plane, limit, cv2.CMP_GT), plane)
