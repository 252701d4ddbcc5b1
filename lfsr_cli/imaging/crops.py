"""Picks the parts of a large picture by which it is judged."""

import cv2
import numpy as np


def central_region(shape: tuple[int, ...], side: int) -> tuple[slice, slice]:
    """Gives at most `side` rows and columns of (..., H, W). They start on a multiple of 8, as JPEG's blocks do."""
    top, left = (max(0, length - side) // 16 * 8 for length in shape[-2:])
    return slice(top, min(top + side, shape[-2])), slice(left, min(left + side, shape[-1]))


def window_means(picture: np.ndarray, height: int, width: int) -> np.ndarray:
    """Gives the mean of every window that lies wholly inside (H, W), by its top left pixel."""
    means = cv2.blur(picture, (width, height), anchor=(0, 0))
    return means[: len(picture) - height + 1, : picture.shape[1] - width + 1].copy()


def central_crop(pictures: np.ndarray, side: int) -> np.ndarray:
    return pictures[..., *central_region(pictures.shape, side)]
