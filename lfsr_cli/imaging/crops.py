"""The middle of a large picture, which is enough to judge it by."""

import numpy as np


def central_region(shape: tuple[int, ...], side: int) -> tuple[slice, slice]:
    """Rows and columns of (..., H, W), at most `side` of each. They start on a multiple of 8, as JPEG's blocks do."""
    top, left = (max(0, length - side) // 16 * 8 for length in shape[-2:])
    return slice(top, min(top + side, shape[-2])), slice(left, min(left + side, shape[-1]))


def central_crop(pictures: np.ndarray, side: int) -> np.ndarray:
    return pictures[..., *central_region(pictures.shape, side)]
