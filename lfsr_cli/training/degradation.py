"""What a camera, and the software after it, does to a light field. Views are grey (U, V, H, W) with white at 1."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from lfsr_cli.imaging.colour import from_unit, to_unit
from lfsr_cli.imaging.resize import cubic_weight
from lfsr_cli.imaging.sharpening import blur, unsharp
from lfsr_cli.lightfield import each_view, grid_positions

MARGIN = 3
"""The truth must have this many input pixels around a patch, for the blur and the sampling to draw on."""
Random = np.random.Generator
_GRIDS = ((1, 5), (5, 1), (1, 3), (2, 2), (3, 3), (2, 5), (4, 4))


@dataclass(frozen=True)
class Chances:
    """The chance of each mishap, for one sample."""

    flawless: float = 0.42
    """Such a sample has no blur, grid or noise. Without any, softness would always mean blur to be undone."""
    soft_truth: float = 0.55
    """This holds among the flawless. In a noisy sample, nothing tells a soft scene from a soft lens."""
    sharpened: float = 0.17
    jpeg: float = 0.2
    dead_corners: float = 0.04
    small_grid: float = 0.14


@dataclass(frozen=True)
class Pair:
    small: np.ndarray
    truth: np.ndarray
    """It lacks the margin."""
    weights: np.ndarray
    """Each view counts this much in the loss, which is nothing if it is not real."""
    is_ordinary: bool = False
    """Whether it has a camera's blur and noise, and no other mishap."""


def captured(truth: np.ndarray, scale: int, chances: Chances, random: Random) -> Pair:
    def happens(chance: float) -> bool:
        return bool(random.random() < chance)

    flawless = happens(chances.flawless)
    weights = np.ones(truth.shape[:2], np.float32)
    is_sharpened, is_jpeg = happens(chances.sharpened), happens(chances.jpeg)
    if flawless and happens(chances.soft_truth):  # Defocus or a smooth render belongs to the scene, and must stay.
        sigma = scale * 0.25 * 8 ** random.random()
        truth = each_view(lambda view: blur(view, sigma), truth)
    off_axis = np.square(grid_positions(truth.shape[:2]) - len(truth) // 2 + random.uniform(-2, 2, 2)).sum(-1)[
        ..., None, None
    ]
    fall_off = 1 - 0.012 * random.random() ** 2 * off_axis
    truth = (fall_off * truth).astype(np.float32)
    small = (
        _sampled(truth.mT, scale, flawless, random).mT if happens(0.25) else _sampled(truth, scale, flawless, random)
    )
    if not flawless:
        level = 0.04 * random.random() ** 2.5 * (2 * small.clip(0.03)) ** random.uniform(-0.3, 0.5)
        small = small + level / fall_off * sensor_noise(small.shape, random)
    small = small.astype(np.float32, order="C")
    if is_sharpened:
        amount, radius = random.uniform(0.3, 1.5), random.uniform(0.6, 1.5)
        small = each_view(lambda view: unsharp(view, amount, radius), small)
    if is_jpeg:
        options = [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(35, 96))]
        small = each_view(lambda view: _through_jpeg(view, options), small)
    elif happens(0.5 if flawless else 0.9):
        small = np.round(255 * small) / 255
    if happens(chances.small_grid):
        small = _as_padded_grid(small, weights, random)
    elif happens(chances.dead_corners) and len(small) > 2:
        corners = np.s_[:: len(small) - 1]
        small[corners, corners] = small[corners, [1, -2]]  # Their neighbours stand in for black views.
        weights[corners, corners] = 0
    edge = MARGIN * scale
    is_ordinary = not (flawless or is_sharpened or is_jpeg) and bool(weights.all())
    return Pair(small, truth[..., edge:-edge, edge:-edge], weights, is_ordinary)


def _through_jpeg(view: np.ndarray, options: list[int]) -> np.ndarray:
    content = cv2.imencode(".jpg", from_unit(view, 255, np.uint8), options)[1]
    return to_unit(np.asarray(cv2.imdecode(content, cv2.IMREAD_GRAYSCALE)), 255)


def _as_padded_grid(small: np.ndarray, weights: np.ndarray, random: Random) -> np.ndarray:
    """Edge views repeat, noise and all, as `upscale` pads them. Their `weights` are set to zero."""
    count = len(small)
    rows, columns = (
        np.arange(count).clip(first := -((side - count) // 2), first + side - 1)
        for side in _GRIDS[random.integers(len(_GRIDS))]
    )
    weights *= np.outer(rows == np.arange(count), columns == np.arange(count))
    return small[rows][:, columns]


def _sampled(truth: np.ndarray, scale: int, flawless: bool, random: Random) -> np.ndarray:
    """Applies optical blur, a pixel between bicubic and box, and for half the samples a hexagonal grid of lenses.

    Lenses lie 2 / sqrt(3) pixels apart, odd rows half a step over, and are interpolated linearly. A small slip and gain
    between odd and even rows gives the zipper of decoded Lytro views.
    """
    pixels = np.arange(truth.shape[-1])
    patch = len(pixels) // scale - 2 * MARGIN
    centres = ((np.arange(patch) + MARGIN + 0.5) * scale - 0.5)[:, None]
    sigma = 0.0 if flawless or random.random() < 0.1 else 0.65 * scale * random.random() ** 1.3
    boxy = float(np.clip(random.uniform(-0.5, 1.3), 0, 1))

    def normalised(weights: np.ndarray) -> np.ndarray:
        return weights / weights.sum(-1, keepdims=True).clip(1e-3)

    def softening() -> np.ndarray:
        return normalised(
            np.exp(-0.5 * ((pixels - pixels[:, None]) / (sigma * random.uniform(0.85, 1.15) + 1e-3)) ** 2)
        )

    def footprints(at: np.ndarray, width: float) -> np.ndarray:
        box = (width / 2 + 0.5 - np.abs(pixels - at)).clip(0, 1)
        return normalised((1 - boxy) * cubic_weight((pixels - at) / width) + boxy * box)

    square, across = footprints(centres, scale), softening()
    rows = (square @ softening()).astype(np.float32) @ truth
    if flawless or random.random() < 0.5:
        return rows @ (square @ across).T.astype(np.float32)
    step = scale * 2 / math.sqrt(3)
    phase = random.random()
    per_view = (*truth.shape[:2], 1, 1)
    slip = 0.22 * step * random.random() ** 1.5 * (random.uniform(-1, 1) + random.uniform(-0.6, 0.6, per_view))
    gain = 0.02 * random.random() ** 3 * random.uniform(-1, 1, per_view)
    small = np.empty((*truth.shape[:2], patch, patch), np.float32)
    for parity, sign in enumerate((-1, 1)):
        lenses = (np.arange(patch + 2 * MARGIN)[:, None] + phase + parity / 2 - 1) * step
        spread = (1 - np.abs(centres - lenses.T) / step).clip(0) @ footprints(lenses + sign * slip, step)
        small[..., parity::2, :] = rows[..., parity::2, :] @ ((1 + sign * gain) * spread @ across).mT
    return small


def sensor_noise(shape: tuple[int, ...], random: Random) -> np.ndarray:
    """It has unit strength. Demosaicing and resampling correlate it between neighbouring views and pixels."""
    noise = random.normal(size=[side + 2 for side in shape])
    for axes, most in (((0, 1), 0.6), ((2, 3), 0.35)):
        spread = random.uniform(0, most) * (random.random() < 0.6)
        for axis in axes:
            line = np.moveaxis(noise, axis, 0)
            noise = np.moveaxis((line[1:-1] + spread * (line[:-2] + line[2:])) / math.sqrt(1 + 2 * spread**2), 0, axis)
    return noise
