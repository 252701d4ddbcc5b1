"""Moves pictures (H, W[, C]), repeating their edges."""

import cv2
import numpy as np

_ROW = 1024  # OpenCV takes no more than 32,767 points in a row.


def cut(picture: np.ndarray, top: int, left: int, height: int, width: int) -> np.ndarray:
    """Cuts out a rectangle that may reach outside."""
    if top >= 0 and left >= 0 and top + height <= picture.shape[0] and left + width <= picture.shape[1]:
        return picture[top : top + height, left : left + width]
    rows = picture.take(np.arange(top, top + height), 0, mode="clip")
    return rows.take(np.arange(left, left + width), 1, mode="clip")


def warped(view: np.ndarray, disparity: np.ndarray, offset: np.ndarray, method: int = cv2.INTER_LINEAR) -> np.ndarray:
    """Moves a view that lies `offset` views down and right onto the one that has this `disparity` (H, W)."""
    rows, columns = (np.arange(side, dtype=np.float32) for side in disparity.shape)
    x, y = columns - disparity * np.float32(offset[1]), rows[:, None] - disparity * np.float32(offset[0])
    return cv2.remap(view, x, y, method, borderMode=cv2.BORDER_REPLICATE).reshape(view.shape)


def sampled(picture: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Gives (N[, C]) at `points` (N, 2), which are rows and columns."""
    places = np.resize(points[:, ::-1].astype(np.float32), (len(points) // _ROW + 1, _ROW, 2))
    values = cv2.remap(picture, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return values.reshape(-1, *picture.shape[2:])[: len(points)]
