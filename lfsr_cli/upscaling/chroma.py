"""Puts the colour back around upscaled luma."""

import cv2
import numpy as np

from lfsr_cli.imaging.colour import grey
from lfsr_cli.imaging.guided_filter import GuidedFilter
from lfsr_cli.imaging.resize import bicubic
from lfsr_cli.imaging.sharpening import blur

_RADIUS = 1.0  # This is in input pixels.
_FLAT = 0.02  # Luma that varies less is no guide to colour.
_NOISE_MARGIN = 1.5


def with_bicubic_chroma(colour: np.ndarray, detail: np.ndarray, scale: int) -> np.ndarray:
    """Enlarges (H, W, C), and adds `detail` (H s, W s) to its grey. That is the same as adding it to each channel."""
    picture = bicubic(colour, scale)
    return cv2.add(picture, cv2.merge([detail] * colour.shape[2]), picture).reshape(picture.shape)


def with_guided_chroma(colour: np.ndarray, detail: np.ndarray, scale: int) -> np.ndarray:
    """Gives the same grey, with chroma that follows it locally. Colour noise and zipper do not, and drop out."""
    if colour.shape[2] == 1:
        return with_bicubic_chroma(colour, detail, scale)
    noisy_grey = grey(colour)
    sharp = bicubic(noisy_grey, scale) + detail
    guide = cv2.resize(sharp, noisy_grey.shape[::-1], interpolation=cv2.INTER_AREA)[..., None]
    chroma = colour - noisy_grey[..., None]
    slope, intercept = GuidedFilter(guide, lambda values: blur(values, _RADIUS), _FLAT).fit(chroma)
    # What the fit leaves over is noise where it is typical, and a true change of colour where it stands out.
    rest = chroma - intercept - slope * guide
    power = blur(np.square(rest).mean(2, keepdims=True), _RADIUS)
    intercept += rest * (1 - _NOISE_MARGIN * np.median(power[::3, ::3]) / (power + 1e-12)).clip(0)
    picture = bicubic(intercept, scale)
    return cv2.accumulateProduct(bicubic(1 + slope, scale), cv2.merge([sharp] * 3), picture)


def colour_differences(colour: np.ndarray) -> np.ndarray:
    """Gives Cb and Cr (H, W, 2), each within -0.5..0.5."""
    return (colour[..., [2, 0]] - grey(colour)[..., None]) / np.array([1.772, 1.402], np.float32)


def add_chroma_detail(picture: np.ndarray, blue: np.ndarray, red: np.ndarray) -> None:
    picture += cv2.transform(cv2.merge([blue, red]), np.array([[0, 1.402], [-0.344136, -0.714136], [1.772, 0]]))
