"""Finds view axes that are swapped or reversed against the pixel axes."""

from dataclasses import dataclass

import cv2
import numpy as np

from lfsr_cli.lightfield import central_views, each_view

_SMALLEST_SIDE = 12
_WINDOW = 15  # It is wide enough to hold edges of both directions.
_LEAST_EXPLAINED = 0.15  # Noise alone explains about a third of this share of the change between views.
_SWAP_RATIO = 1.25
_CLEAR_CORRELATION = 0.3


@dataclass(frozen=True)
class Orientation:
    """How a grid is stored. Reversing both axes keeps the geometry, so reversed columns count as reversed rows."""

    swapped: bool = False
    reversed: bool = False

    def correct(self, views: np.ndarray) -> np.ndarray:
        """Gives any (U, V, ...) array its view axes as the networks need them."""
        views = views.swapaxes(0, 1) if self.swapped else views
        return views[::-1] if self.reversed else views

    def __str__(self) -> str:
        faults = {"view rows and columns swapped": self.swapped, "one view axis reversed": self.reversed}
        return ", ".join(fault for fault, holds in faults.items() if holds) or "consistent"


@dataclass(frozen=True)
class ParallaxFit:
    explained: float
    """The share of the change between views that parallax accounts for."""
    orientation: Orientation | None
    """It is None if the edges run too much one way to tell."""


def find_orientation(views: np.ndarray) -> Orientation | None:
    """Judges grey float32 views (U, V, H, W) of equal brightness. Gives None where they do not tell."""
    fit = fit_parallax(views)
    return fit.orientation if fit else None


def fit_parallax(views: np.ndarray) -> ParallaxFit | None:
    """Gives None where the views show no parallax.

    A step along the view row changes a pixel by disparity times its horizontal gradient, and a step down the view
    column by the same disparity times its vertical gradient. That holds for shifts under a pixel, so it is fitted at
    every level of a pyramid and the level where it fits best decides.
    """
    level = central_views(views, 3)
    fits = []
    while level[..., 0, 0].size > 1 and min(level.shape[2:]) >= _SMALLEST_SIDE:
        fits.append(_fit(level))
        level = each_view(cv2.pyrDown, level)
    return max((fit for fit in fits if fit.explained > _LEAST_EXPLAINED), key=lambda fit: fit.explained, default=None)


def _fit(views: np.ndarray) -> ParallaxFit:
    rows, columns = views.shape[:2]
    down = (views[-1].mean(0) - views[0].mean(0)) / max(1, rows - 1)
    across = (views[:, -1].mean(0) - views[:, 0].mean(0)) / max(1, columns - 1)
    down, across, mean = (cv2.GaussianBlur(x, (0, 0), 0.8) for x in (down, across, views.mean((0, 1))))
    along_y, along_x = np.gradient(mean)
    change = float(np.square(down).sum() + np.square(across).sum())

    def evidence(difference: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        """Gives the local disparity times the root of the gradient's energy. Its square is the change explained."""
        product, energy = (cv2.blur(x * gradient, (_WINDOW, _WINDOW)) for x in (difference, gradient))
        return product / np.sqrt(np.maximum(energy, 0) + 1e-8)

    straight = evidence(down, along_y), evidence(across, along_x)
    crossed = evidence(across, along_y), evidence(down, along_x)
    swapped = bool(np.square(crossed).sum() > _SWAP_RATIO * np.square(straight).sum())
    vertical, horizontal = crossed if swapped else straight
    energies = np.square([vertical, horizontal]).sum((1, 2), dtype=float)
    correlation = float((vertical * horizontal).sum() / (np.sqrt(energies.prod()) + 1e-12))
    # A small picture has few windows, which may disagree by chance.
    reversed_ = correlation < -_CLEAR_CORRELATION - 6 / min(mean.shape)
    told = swapped or reversed_ or correlation > _CLEAR_CORRELATION or min(rows, columns) == 1
    return ParallaxFit(float(energies.sum()) / (change + 1e-12), Orientation(swapped, reversed_) if told else None)
