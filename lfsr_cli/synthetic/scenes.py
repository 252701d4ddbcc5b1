"""Generated light fields: textured planes in front of each other, with known disparity."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from lfsr_cli.lightfield import Position


@dataclass(frozen=True)
class Layer:
    """A plane whose texture is centred on the central view, pixel for pixel, and mirrored past its edges."""

    texture: np.ndarray
    """It is float32 (H, W, C)."""
    disparity: float
    """It holds at the centre, and is in pixels a view."""
    slope: tuple[float, float] = (0.0, 0.0)
    """The change of disparity with each pixel down and to the right."""
    opacity: np.ndarray | None = None
    """It is float32 (H, W), centred likewise and zero past its edges. None covers everything."""


def render(layers: Sequence[Layer], grid: Position, size: tuple[int, int]) -> np.ndarray:
    """Gives the views (U, V, H, W, C) of `layers`, which come farthest first."""
    views = np.zeros((*grid, *size, layers[0].texture.shape[2]), np.float32)
    for u, v in np.ndindex(grid):
        offset = u - (grid[0] - 1) / 2, v - (grid[1] - 1) / 2
        for layer in layers:
            colour = _seen(layer.texture, layer, offset, size, cv2.INTER_LANCZOS4, cv2.BORDER_REFLECT)
            cover = _cover(layer, offset, size)[..., None]
            views[u, v] += cover * (colour.reshape(views.shape[2:]) - views[u, v])
    return views.clip(0, 1, out=views)


def noise_texture(size: tuple[int, int], random: np.random.Generator, channels: int = 3) -> np.ndarray:
    """Draws overlapping discs and bars of every size, which have the edges and the spectrum of a photograph."""
    height, width = (2 * side for side in size)
    canvas = np.full((height, width, 3), 128, np.uint8)
    radii = np.sort(3 / np.sqrt(random.uniform(0.002, 1, height * width // 60)))[::-1]
    draws = np.empty((len(radii), 9))
    for row in draws:  # A stored training run resumes with the same samples only if the draws keep this order.
        row[:6], row[6:8], row[8] = random.random(6), random.standard_normal(2), random.random()
    level, tint, place, direction, kind = np.split(draws, [1, 4, 6, 8], 1)
    colours, starts = (50 + 155 * level) + (60 * tint - 30), place * (width, height)
    ends = starts + radii[:, None] * direction * (kind < 0.5)
    parts = starts.astype(int), ends.astype(int), colours, radii.astype(int)
    for start, end, colour, thickness in zip(*(part.tolist() for part in parts), strict=True):
        cv2.line(canvas, start, end, colour, thickness, cv2.LINE_AA)
    return cv2.resize(canvas.astype(np.float32) / 255, size[::-1], interpolation=cv2.INTER_AREA)[..., :channels]


def disc(size: tuple[int, int], centre: tuple[float, float], radius: float) -> np.ndarray:
    """Makes an opacity with an edge one pixel wide."""
    rows, columns = np.indices(size, np.float32)
    return (radius + 0.5 - np.hypot(rows - centre[0], columns - centre[1])).clip(0, 1)


def _cover(layer: Layer, offset: tuple[float, float], size: tuple[int, int]) -> np.ndarray:
    if layer.opacity is None:
        return np.ones(size, np.float32)
    return _seen(layer.opacity, layer, offset, size, cv2.INTER_LINEAR, cv2.BORDER_CONSTANT)


def _seen(
    picture: np.ndarray, layer: Layer, offset: tuple[float, float], size: tuple[int, int], method: int, border: int
) -> np.ndarray:
    """A point p of the plane appears at p - offset * disparity(p), which is affine in p."""
    step = np.array(offset[::-1])
    linear = np.eye(2) - np.outer(step, layer.slope[::-1])
    source_centre, target_centre = ((np.array(shape[1::-1]) - 1) / 2 for shape in (picture.shape, size))
    shift = target_centre - step * layer.disparity - linear @ source_centre
    return cv2.warpAffine(picture, np.column_stack([linear, shift]), size[::-1], flags=method, borderMode=border)
