"""The small pictures that show how methods differ on one scene."""

from dataclasses import dataclass

import cv2
import numpy as np

from lfsr_cli.imaging.colour import from_unit, to_full_range
from lfsr_cli.imaging.crops import window_means
from lfsr_cli.lightfield import center_of

FULL_ERROR = 0.1
"""The error that gets the brightest colour."""
_CROP = 64
_SLICE = 160
_OVERVIEW = 320


@dataclass(frozen=True)
class Panel:
    label: str
    crop: np.ndarray
    whole: np.ndarray
    """The error map of the central view; for the truth, the view itself with the crop marked."""
    epipolar_slice: np.ndarray


class Comparison:
    """It keeps only 8-bit excerpts, around the place where the first method is most wrong."""

    def __init__(self, set_name: str, scene: str, truth: np.ndarray, where_wrong: np.ndarray) -> None:
        self.set, self.scene = set_name, scene
        self._center = center_of(truth.shape)
        error = np.abs(where_wrong[self._center] - truth[self._center])
        height, width = (min(_CROP, side) for side in error.shape)
        left, top = cv2.minMaxLoc(window_means(error, height, width))[3]
        self._crop = slice(top, top + height), slice(left, left + width)
        start = max(0, min(left + (width - _SLICE) // 2, error.shape[1] - _SLICE))
        self._slice = self._center[0], slice(None), top + height // 2, slice(start, start + _SLICE)
        marked = cv2.cvtColor(_picture(truth[self._center]), cv2.COLOR_GRAY2RGB)
        cv2.rectangle(marked, (left, top, width, height), (255, 80, 40), 1 + max(error.shape) // _OVERVIEW)
        self.panels = [self._panel("truth", truth, marked)]

    def add(self, label: str, luma: np.ndarray, truth: np.ndarray) -> None:
        error = from_unit(np.abs(luma[self._center] - truth[self._center]) / FULL_ERROR, 255, np.uint8)
        self.panels.append(self._panel(label, luma, cv2.applyColorMap(error, cv2.COLORMAP_INFERNO)[..., ::-1]))

    def _panel(self, label: str, luma: np.ndarray, whole: np.ndarray) -> Panel:
        factor = min(1, _OVERVIEW / max(whole.shape))
        size = [max(1, round(side * factor)) for side in whole.shape[1::-1]]
        whole = cv2.resize(whole, size, interpolation=cv2.INTER_AREA)
        return Panel(label, _picture(luma[self._center][self._crop]), whole, _picture(luma[self._slice]))


def _picture(luma: np.ndarray) -> np.ndarray:
    return from_unit(to_full_range(luma), 255, np.uint8)
