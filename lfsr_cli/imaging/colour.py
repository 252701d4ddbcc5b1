"""Sample types, BT.601 luma and sRGB's curve."""

import functools
from typing import Any

import cv2
import numpy as np

LUMA_BLACK, LUMA_RANGE = 16 / 255, 219 / 255
"""Of studio-range luma, which M2MT-Net and the published scores use."""
GREY_WEIGHTS = (0.299, 0.587, 0.114)


def colour_channels(picture: np.ndarray) -> np.ndarray:
    """(..., C) without its alpha."""
    return picture[..., : 3 if picture.shape[-1] >= 3 else 1]


def grey(picture: np.ndarray) -> np.ndarray:
    """Full-range luma (...) of float pictures (..., C), in the pictures' own units."""
    if picture.shape[-1] < 3:
        return picture[..., 0]
    return picture[..., :3] @ np.array(GREY_WEIGHTS, picture.dtype)


def to_studio_range(grey: Any) -> Any:
    """Of an array or a tensor."""
    return LUMA_BLACK + LUMA_RANGE * grey


def to_full_range(luma: np.ndarray) -> np.ndarray:
    return (luma - LUMA_BLACK) / LUMA_RANGE


def studio_luma(picture: np.ndarray) -> np.ndarray:
    return to_studio_range(grey(picture))


def to_unit(samples: np.ndarray, white: float, dtype: type[np.floating] = np.float32) -> np.ndarray:
    """A new float array in which `white` is 1."""
    with np.errstate(over="ignore"):
        return np.divide(samples, white, dtype=dtype)


def from_unit(picture: np.ndarray, white: float, dtype: np.dtype | type) -> np.ndarray:
    """A float picture (H, W, C) clamped to 0..1 and scaled to `white`; integers are rounded."""
    if np.dtype(dtype).kind == "f":
        return (picture.clip(0, 1) * white).astype(dtype, copy=False)
    depth = cv2.CV_8U if dtype == np.uint8 else cv2.CV_16U
    # One pass that scales, rounds and saturates.
    return cv2.addWeighted(picture, white, picture, 0, 0, dtype=depth).reshape(picture.shape)


def linear_to_srgb16(linear: np.ndarray) -> np.ndarray:
    """Linear light (H, W, C), floats in 0..1 or uint16, as uint16 under sRGB's curve."""
    return _srgb_table().take(linear if linear.dtype == np.uint16 else from_unit(linear, 65535, np.uint16))


@functools.cache
def _srgb_table() -> np.ndarray:
    linear = np.linspace(0, 1, 65536)
    encoded = np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
    return np.round(65535 * encoded).astype(np.uint16)
