"""The small pictures that show how methods differ on one part of a scene."""

from dataclasses import dataclass

import cv2
import numpy as np

from lfsr_cli.evaluation.options import Crop
from lfsr_cli.evaluation.scenes import Scene
from lfsr_cli.imaging.colour import colour_channels, from_unit, to_unit
from lfsr_cli.imaging.crops import window_means
from lfsr_cli.imaging.resize import reduced_views
from lfsr_cli.lightfield import center_of

FULL_ERROR = 0.1
"""The error that gets the brightest colour."""
_CROP = 64
_OVERVIEW = 480
_MARK = (255, 60, 30)


@dataclass(frozen=True)
class Panel:
    label: str
    crop: np.ndarray
    whole: np.ndarray
    """The error map of the central view; for the truth, the view itself with the crop marked."""
    epipolar_slice: np.ndarray | None
    """It runs along the crop's middle row, with one line for each view of the central row."""
    disparity: np.ndarray | None


def worst_crop(luma: np.ndarray, truth: np.ndarray) -> Crop:
    """Finds where the central view is most wrong."""
    error = np.abs(luma[center_of(luma.shape)] - truth[center_of(truth.shape)])
    side = min(_CROP, *error.shape)
    left, top = cv2.minMaxLoc(window_means(error, side, side))[3]
    return Crop(left, top, side)


class Comparison:
    """It keeps only 8-bit excerpts. The first panel is the truth's."""

    def __init__(self, scene: Scene, crop: Crop, disparity: np.ndarray | None) -> None:
        self.set, self.scene, self.crop = scene.set, scene.name, crop
        self._region = np.s_[crop.y : crop.y + crop.side, crop.x : crop.x + crop.side]
        row = colour_channels(scene.original.data)[
            scene.original.center[0], :, : scene.truth.shape[2], : scene.truth.shape[3]
        ]
        views = to_unit(row, scene.original.white)
        marked = _bytes(views[scene.original.center[1]])
        cv2.rectangle(marked, (crop.x, crop.y, crop.side, crop.side), _MARK, 1 + max(marked.shape) // _OVERVIEW)
        self.panels = [self._panel("truth", views, marked, disparity)]

    def add(self, label: str, scene: Scene, luma: np.ndarray, disparity: np.ndarray | None) -> None:
        """`luma` has every view, or the central one alone."""
        u, v = center_of(luma.shape)
        error = from_unit(np.abs(luma[u, v] - scene.truth[center_of(scene.truth.shape)]) / FULL_ERROR, 255, np.uint8)
        views = scene.in_colour(luma[u : u + 1])[0]
        self.panels.append(
            self._panel(label, views, cv2.applyColorMap(error, cv2.COLORMAP_INFERNO)[..., ::-1], disparity)
        )

    def _panel(self, label: str, row: np.ndarray, whole: np.ndarray, disparity: np.ndarray | None) -> Panel:
        crops = row[:, *self._region]
        epipolar_slice = _bytes(crops[:, self.crop.side // 2]) if len(row) > 1 else None
        return Panel(
            label,
            _bytes(crops[(len(row) - 1) // 2]),
            _small(whole),
            epipolar_slice,
            None if disparity is None else _small(disparity),
        )


def _bytes(picture: np.ndarray) -> np.ndarray:
    return from_unit(np.ascontiguousarray(picture), 255, np.uint8).repeat(3 // picture.shape[2], 2)


def _small(picture: np.ndarray) -> np.ndarray:
    return reduced_views(np.ascontiguousarray(picture)[None, None], _OVERVIEW / max(picture.shape))[0, 0]
