"""Tells a mosaic or a lenslet image from an ordinary picture, and finds its grid, which neither stores."""

import cv2
import numpy as np

from lfsr_cli.errors import InputError
from lfsr_cli.formats.packing import split
from lfsr_cli.forms import Layout
from lfsr_cli.geometry.orientation import fit_parallax
from lfsr_cli.imaging.colour import colour_channels
from lfsr_cli.lightfield import Position, central_views

_MOST_VIEWS = 17
_SMALLEST_VIEW = 16
_LINES = 384  # sampled across the picture
_LENSLET_STEP, _LENSLET_STEP_AT_JPEG_BLOCKS = 1.4, 4.0
_VIGNETTING = 0.6
_ALIKE, _SEAM, _PLAIN = 0.5, 1.5, 0.1


def detect_layout(picture: np.ndarray, layout: Layout | None, grid: Position | None) -> tuple[Layout, Position]:
    """Completes what the user gave. A mosaic or lenslet image counts as one only if its views show parallax."""
    if layout == Layout.SINGLE or grid == (1, 1):
        return Layout.SINGLE, (1, 1)
    if layout in (Layout.MOSAIC, Layout.LENSLET) and grid:
        return layout, grid
    colours = colour_channels(picture)
    plane = colours[..., colours.shape[2] // 2]
    lines = [np.nan_to_num(way[:: len(way) // _LINES | 1].astype(np.float32)) for way in (plane.T, plane)]
    for candidate, count in ((Layout.MOSAIC, _mosaic_count), (Layout.LENSLET, _lenslet_period)):
        if layout not in (None, Layout.VIEWS, candidate):
            continue
        found = count(lines[0], grid and grid[0]), count(lines[1], grid and grid[1])
        if found != (1, 1) and (grid == found or layout == candidate):
            return candidate, found
        if grid is None and min(found) > 2 and _shows_parallax(split(plane[..., None], candidate, found)):
            return candidate, found
    if layout in (Layout.MOSAIC, Layout.LENSLET):
        raise InputError(f"does not show how many views this {layout} has; give --grid UxV")
    if grid:
        raise InputError("does not show how its views are laid out; give --layout mosaic or --layout lenslet")
    return Layout.SINGLE, (1, 1)


def _counts(length: int, only: int | None) -> list[int]:
    if only:
        return [only] if only > 1 and length % only == 0 and length > only else []
    return [count for count in range(2, _MOST_VIEWS + 1) if length % count == 0 and length // count >= _SMALLEST_VIEW]


def _lenslet_period(lines: np.ndarray, only: int | None) -> int:
    """Within a lens, neighbouring pixels show the same point; from one lens to the next there is a step."""
    steps, levels = np.abs(np.diff(lines, append=lines[:, -1:])).mean(0), lines.mean(0)
    scores = {1: 1.0}
    for period in _counts(lines.shape[1], only):
        step, level = (profile.reshape(-1, period).mean(0) for profile in (steps, levels))
        needed = _LENSLET_STEP if 8 % period and period % 8 else _LENSLET_STEP_AT_JPEG_BLOCKS
        if step[-1] > max(needed * np.median(step[:-1]), 0.9 * step.max()) and step[:-1].any():
            scores[period] = float(step[-1] / step[:-1].mean())
        elif period >= 7 and max(level[0], level[-1]) < _VIGNETTING * level[period // 4 : -(period // 4)].min():
            scores[period] = 10.0  # dark rims hide the step, and tell as much
    return max(scores, key=lambda period: scores[period])


def _mosaic_count(lines: np.ndarray, only: int | None) -> int:
    """Strips are alike, and meet at a seam or on a plain background. A repeating texture does neither."""
    steps = np.abs(np.diff(lines)).mean(0)
    for count in reversed(_counts(lines.shape[1], only)):
        width = lines.shape[1] // count
        seams = np.arange(1, count) * width - 1
        at_seams = np.median(np.max([steps.take(seams + i, mode="clip") for i in (-1, 0, 1)], 0))
        beside = np.median([steps.take(seams + i, mode="clip") for i in (-5, -4, -3, 3, 4, 5)])
        if _PLAIN * steps.mean() <= at_seams <= _SEAM * beside:
            continue
        strips = cv2.resize(lines, (count * 12, len(lines)), interpolation=cv2.INTER_AREA).reshape(
            len(lines), count, 12
        )
        strips = strips - strips.mean(2, keepdims=True)
        energies = np.square(strips).sum((0, 2), dtype=float)
        products = (strips[:, 1:] * strips[:, :-1]).sum((0, 2), dtype=float)
        likeness = products / (np.sqrt(energies[1:] * energies[:-1]) + 1e-12)
        if np.median(likeness) > _ALIKE and not (strips[:, 1:] == strips[:, :-1]).all((0, 2)).any():
            return count
    return 1


def _shows_parallax(views: np.ndarray) -> bool:
    central = np.nan_to_num(central_views(views, 3)[..., 0].astype(np.float32, order="C"))
    return fit_parallax(central / (2 * central.mean((2, 3), keepdims=True) + 1e-9)) is not None
