"""Finds whether one picture holds views, as a mosaic or a lenslet image, and their grid, which neither form stores.

What repeats across the picture only suggests grids. The geometric test judges each of them.
"""

from itertools import product

import cv2
import numpy as np

from lfsr_cli.errors import InputError
from lfsr_cli.formats.packing import split
from lfsr_cli.forms import PACKED_FORMS, Form
from lfsr_cli.geometry.proof import SMALLEST_SIDE, Parallax, measure_views
from lfsr_cli.imaging.colour import colour_channels
from lfsr_cli.lightfield import Position

_FEWEST_VIEWS, _MOST_VIEWS = 3, 33
_LINES = 384  # So many rows or columns of pixels are looked at.
_STRIP_SAMPLES = 12
_ALIKE = 0.4  # Neighbouring strips of a mosaic correlate at least this much.
_SIGNIFICANT = 3.0  # Steps that repeat with a period must stand out by this factor from those that chance gives.
_NEARLY_ALL = 0.8
_RIVAL = 0.4
_JPEG_BLOCKS = (8, 16)
_CLEAR_RELIEF = 0.7
# Sharpening and noise take an ordinary picture's disparity out of its range by so many pixels.
_BELOW, _ABOVE = 0.12, 0.05
_FLOW_EXCESS = 1.15  # Optical flow overstates a motion by up to this factor.
_LEAST_AGREEMENT = 0.7
_SEAM = 1.2
_BESIDE_A_SEAM = [step for step in range(-6, 7) if step]


def detect_packing(picture: np.ndarray, layout: Form | None, grid: Position | None) -> tuple[Form, Position] | None:
    """Completes what the user gave, for a picture (H, W, C). None stands for an ordinary picture."""
    if layout == Form.IMAGE or grid == (1, 1):
        return None
    given = layout if layout in PACKED_FORMS else None
    if given and grid:
        (other,) = set(PACKED_FORMS) - {given}
        if not proves(picture, given, grid) and proves(picture, other, grid):
            raise InputError(f"its views are laid out as a {other}, not as a {given}; give --layout {other}")
        return given, grid
    for form in [given] if given else PACKED_FORMS:
        for candidate in [grid] if grid else _suggested_grids(picture, form, fewest=1 if given else _FEWEST_VIEWS):
            if proves(picture, form, candidate, is_declared=bool(given or grid)):
                return form, candidate
    if given:
        raise InputError(f"does not show how many views this {given} has; give --grid UxV")
    if grid:
        raise InputError("does not show how its views are laid out; give --layout mosaic or --layout lenslet")
    return None


def proves(picture: np.ndarray, form: Form, grid: Position, is_declared: bool = False) -> bool:
    """Where the user has declared that the picture holds views, a flat scene is no reason for doubt."""
    height, width = (side - side % count for side, count in zip(picture.shape, grid, strict=False))
    if min(height, width) == 0 or (form == Form.MOSAIC and (height, width) != picture.shape[:2]):
        return False
    parallax = measure_views(split(picture[:height, :width], form, grid))
    if parallax is None or not (parallax.proves_views or (is_declared and parallax.is_steady)):
        return False
    if parallax.has_relief and parallax.relief > _CLEAR_RELIEF:
        return True
    # The views of a flat scene are shifted copies, which can be cut from an ordinary picture too.
    if form == Form.MOSAIC:
        return is_declared or _has_seams(picture, grid)
    return not _is_like_any_picture(parallax)


def _is_like_any_picture(lenslet: Parallax) -> bool:
    """Every Nth pixel of any picture makes views 1/N of a pixel apart, or less where it was enlarged in blocks."""
    low, high = lenslet.disparities
    if low > 0 and lenslet.agreement < _LEAST_AGREEMENT:  # The blocks of a JPEG scatter that disparity upward.
        return True
    step = 1 / max(2, min(lenslet.grid))
    below = _BELOW if lenslet.has_relief else max(_BELOW, step)  # Sharpened blocks seem to move backwards.
    return low > -below and high < _FLOW_EXCESS * step + _ABOVE


def _has_seams(picture: np.ndarray, grid: Position) -> bool:
    """A mosaic breaks exactly where its views meet. Wallpaper runs on, or breaks a little farther along each time."""
    contrasts = []
    for lines, count in zip(_sampled_lines(picture), grid, strict=True):
        steps = np.abs(np.diff(lines)).mean(0)
        seams = np.arange(1, count) * (lines.shape[1] // count) - 1
        contrasts += list(steps[seams] / (steps.take(seams[:, None] + _BESIDE_A_SEAM, mode="clip").max(1) + 1e-9))
    return bool(np.median(contrasts) > _SEAM)


def _sampled_lines(picture: np.ndarray) -> list[np.ndarray]:
    """Gives some columns, and then some rows, each as float32 (N, length)."""
    colours = colour_channels(picture)
    plane = colours[..., colours.shape[2] // 2]
    some = (way[:: len(way) // _LINES | 1] for way in (plane.T, plane))
    return [np.nan_to_num(lines.astype(np.float32), posinf=0, neginf=0) for lines in some]


def _suggested_grids(picture: np.ndarray, form: Form, fewest: int) -> list[Position]:
    suggest = _mosaic_counts if form == Form.MOSAIC else _lenslet_periods
    sides = []
    for lines in _sampled_lines(picture):
        counts = range(max(2, fewest), min(_MOST_VIEWS, lines.shape[1] // SMALLEST_SIDE) + 1)
        sides.append([*(suggest(lines, counts) if counts else ()), *range(fewest, 2)])
    # A grid of 9x9 views also passes for one of 3x3 larger ones, so the finest comes first.
    return sorted(
        set(product(*sides)) - {(1, 1)},
        key=lambda grid: (-min(grid), max(grid) if form == Form.LENSLET else -max(grid)),
    )


def _mosaic_counts(lines: np.ndarray, counts: range) -> list[int]:
    """Lists the numbers of strips into which the lines fall such that neighbouring strips are alike."""
    likenesses = {}
    for count in (count for count in counts if lines.shape[1] % count == 0):
        small = cv2.resize(lines, (count * _STRIP_SAMPLES, len(lines)), interpolation=cv2.INTER_AREA)
        strips = small.reshape(len(lines), count, _STRIP_SAMPLES).astype(float)
        strips -= strips.mean(2, keepdims=True)
        energies = np.square(strips).sum((0, 2))
        products = (strips[:, 1:] * strips[:, :-1]).sum((0, 2))
        likenesses[count] = np.median(products / (np.sqrt(energies[1:] * energies[:-1]) + 1e-12))
    return [count for count, likeness in likenesses.items() if likeness > _ALIKE]


def _lenslet_periods(lines: np.ndarray, periods: range) -> list[int]:
    """Gives the period with which the pixels repeat most. If JPEG's blocks may be the cause, it gives the next too."""
    # Lenses show as dark rims in the levels, and as a jump from one lens to the next in the steps.
    profiles = np.stack([lines[:, 1:].mean(0, dtype=float), np.sqrt(np.abs(np.diff(lines))).mean(0, dtype=float)])
    rest = profiles - cv2.GaussianBlur(profiles, (0, 1), _MOST_VIEWS / 2)
    rest /= rest.std(1, keepdims=True) + 1e-9
    found = _strongest_periods(rest, periods)
    if found and found[0] in _JPEG_BLOCKS:
        found += _strongest_periods(rest - _repeating_part(rest, found[0]), periods)
    return found


def _strongest_periods(profiles: np.ndarray, periods: range) -> list[int]:
    """Strong parallax makes the scene itself repeat with a period next to that of the lenses, so that comes too."""
    gains = {}
    for period in periods:
        pattern = _repeating_part(profiles, period)
        by_chance = (period - 1) * np.var(profiles - pattern, axis=1)
        gains[period] = (np.square(pattern).sum(1) - _SIGNIFICANT * by_chance).clip(0).sum()
    best = max(gains.values())
    if best <= 1:
        return []
    # Every multiple of the true period explains as much as it does.
    first = min(period for period in periods if gains[period] >= _NEARLY_ALL * best)
    return [first, *(period for period in (first - 1, first + 1) if gains.get(period, 0) > _RIVAL * best)]


def _repeating_part(profiles: np.ndarray, period: int) -> np.ndarray:
    phases = np.arange(profiles.shape[1]) % period
    return np.stack([(np.bincount(phases, profile) / np.bincount(phases))[phases] for profile in profiles])
