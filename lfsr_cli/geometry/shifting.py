"""Moves pictures (H, W[, C]), repeating their edges."""

from collections.abc import Callable

import cv2
import numpy as np

from lfsr_cli.imaging.resize import cubic_weight


def cut(picture: np.ndarray, top: int, left: int, height: int, width: int) -> np.ndarray:
    """Cuts out a rectangle that may reach outside."""
    if top >= 0 and left >= 0 and top + height <= picture.shape[0] and left + width <= picture.shape[1]:
        return picture[top : top + height, left : left + width]
    rows = picture.take(np.arange(top, top + height), 0, mode="clip")
    return rows.take(np.arange(left, left + width), 1, mode="clip")


def shifted(
    picture: np.ndarray, down: float, right: float, kernel: Callable[[np.ndarray], np.ndarray] = cubic_weight
) -> np.ndarray:
    (whole_y, part_y), (whole_x, part_x) = divmod(-down, 1), divmod(-right, 1)
    taps_y, taps_x = (kernel(np.arange(-1, 3) - part) for part in (part_y, part_x))
    moved = cv2.sepFilter2D(picture, -1, taps_x, taps_y, anchor=(1, 1), borderType=cv2.BORDER_REPLICATE)
    return cut(moved, int(whole_y), int(whole_x), *picture.shape[:2]).reshape(picture.shape)


def warped(view: np.ndarray, disparity: np.ndarray, offset: np.ndarray, method: int = cv2.INTER_LINEAR) -> np.ndarray:
    """Moves a view that lies `offset` views down and right onto the one that has this `disparity` (H, W)."""
    rows, columns = (np.arange(side, dtype=np.float32) for side in disparity.shape)
    x, y = columns - disparity * np.float32(offset[1]), rows[:, None] - disparity * np.float32(offset[0])
    return cv2.remap(view, x, y, method, borderMode=cv2.BORDER_REPLICATE).reshape(view.shape)


def b_spline(distance: np.ndarray) -> np.ndarray:
    """It smooths noise alike at every shift. In matching, a sharper kernel favours whole or half pixels."""
    t = np.abs(distance)
    return ((2 - t).clip(0) ** 3 - 4 * (1 - t).clip(0) ** 3) / 6
