"""Sample types, BT.601 luma and sRGB's curve."""

import functools
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from lfsr_cli.lightfield import LightField

LUMA_BLACK, LUMA_RANGE = 16 / 255, 219 / 255
"""The black and the span of studio-range luma, which M2MT-Net and the published scores use."""
GREY_WEIGHTS = (0.299, 0.587, 0.114)
_TO_YCBCR = np.array([[65.481, 128.553, 24.966], [-37.797, -74.203, 112], [112, -93.786, -18.214]]) / 255
_YCBCR_OF_BLACK = np.array([16, 128, 128]) / 255


def colour_channels(picture: np.ndarray) -> np.ndarray:
    """Gives (..., C) without its alpha."""
    return picture[..., : 3 if picture.shape[-1] >= 3 else 1]


def grey(picture: np.ndarray) -> np.ndarray:
    """Gives the full-range luma (...) of float pictures (..., C), in the pictures' own units."""
    if picture.shape[-1] < 3:
        return picture[..., 0]
    return picture[..., :3] @ np.array(GREY_WEIGHTS, picture.dtype)


def to_studio_range(grey: Any) -> Any:
    """Takes full-range grey, as an array or as a tensor."""
    return LUMA_BLACK + LUMA_RANGE * grey


def to_full_range(luma: np.ndarray) -> np.ndarray:
    return (luma - LUMA_BLACK) / LUMA_RANGE


def in_full_range(light_field: LightField) -> LightField:
    """Puts black at 0, for a light field whose reader says that it holds studio-range luma."""
    if not light_field.metadata.studio_range:
        return light_field
    data = to_full_range(light_field.data / np.float64(light_field.white))
    return LightField(data, 1.0, replace(light_field.metadata, studio_range=False))


def studio_luma(picture: np.ndarray) -> np.ndarray:
    return to_studio_range(grey(picture))


def to_ycbcr(rgb: np.ndarray) -> np.ndarray:
    """Gives BT.601 in the studio range, with BasicLFSR's constants."""
    return rgb @ _TO_YCBCR.T + _YCBCR_OF_BLACK


def from_ycbcr(ycbcr: np.ndarray) -> np.ndarray:
    return (ycbcr - _YCBCR_OF_BLACK) @ np.linalg.inv(_TO_YCBCR).T


def to_unit(samples: np.ndarray, white: float, dtype: type[np.floating] = np.float32) -> np.ndarray:
    """Makes a new float array in which `white` is 1."""
    with np.errstate(over="ignore"):
        return np.divide(samples, white, dtype=dtype)


def from_unit(picture: np.ndarray, white: float, dtype: np.dtype | type) -> np.ndarray:
    """Clamps a float picture (H, W, C) to 0..1 and scales it to `white`. Integers are rounded."""
    if np.dtype(dtype).kind == "f":
        return (picture.clip(0, 1) * white).astype(dtype, copy=False)
    depth = cv2.CV_8U if dtype == np.uint8 else cv2.CV_16U
    # This scales, rounds and saturates in one pass.
    return cv2.addWeighted(picture, white, picture, 0, 0, dtype=depth).reshape(picture.shape)


def stretched_to_type(samples: np.ndarray, white: int) -> np.ndarray:
    """Makes integers with a white of their own, such as 1023, fill their type."""
    return from_unit(to_unit(samples, white), np.iinfo(samples.dtype).max, samples.dtype)


def laid_on_white(picture: np.ndarray) -> np.ndarray:
    """Gives the colours of a float picture (H, W, C) with alpha, as they show on white paper."""
    return 1 + picture[..., -1:].clip(0, 1) * (colour_channels(picture) - 1)


def srgb_to_linear(encoded: np.ndarray) -> np.ndarray:
    return np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)


def linear_to_srgb(linear: np.ndarray) -> np.ndarray:
    return np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def linear_to_srgb16(linear: np.ndarray) -> np.ndarray:
    """Puts linear light (H, W, C), as floats in 0..1 or as uint16, under sRGB's curve. The result is uint16."""
    return _srgb_table().take(linear if linear.dtype == np.uint16 else from_unit(linear, 65535, np.uint16))


@functools.cache
def _srgb_table() -> np.ndarray:
    return np.round(65535 * linear_to_srgb(np.linspace(0, 1, 65536))).astype(np.uint16)
