"""The frames of a loop in which the viewpoint or the focus moves. All come from one picture, so its grain stays put."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from lfsr_cli.imaging.colour import from_unit
from lfsr_cli.parallel import cores, parallel_map
from lfsr_cli.rendering.layers import Layer, Layers
from lfsr_cli.rendering.options import Motion, MotionOptions
from lfsr_cli.rendering.scene import Scene

_PULLED_APERTURE = 2
_MOST_FOCUS_STEPS = 20
_FOCUS_STEP = 1.5  # Between the pictures that a focus pull blends, a disc grows by so many pixels.
_HELD = 0.2  # A focus pull rests at its ends for this share of its time.


def frames_of_loop(scene: Scene, options: MotionOptions, count: int, longest_side: float) -> Iterator[np.ndarray]:
    """Yields uint8 (H, W, C)."""
    turns = 2 * np.pi * np.arange(count) / count
    if options.pulls_focus:
        shares = (0.5 - 0.5 * np.cos(turns) / np.cos(np.pi / 2 * _HELD)).clip(0, 1)
        return _focus_pull(scene, options, shares, longest_side)
    path = np.column_stack([np.sin(turns), np.cos(turns)])
    if options.motion == Motion.SWAY:
        path[:, 0] = 0 if scene.viewpoints.reach[1] else path[:, 1]
    return frames_along(scene, options, path, longest_side)


def frames_along(scene: Scene, options: MotionOptions, path: np.ndarray, longest_side: float) -> Iterator[np.ndarray]:
    """Yields uint8 (H, W, C). `path` (N, 2) runs from -1 to 1 over the grid, down and across."""
    focus, radius = pivot(scene, options), scene.radius_of(options.aperture or 0)
    layers = scene.layers(longest_side=longest_side)
    if not radius:  # Bytes are moved several times as fast as floats.
        layers = replace(layers, front=_in_bytes(layers.front), back=_in_bytes(layers.back))

    def frame(offset: np.ndarray) -> np.ndarray:
        picture = scene.photograph(layers, offset, focus, radius)
        return from_unit(picture, 255, np.uint8) if radius else picture

    offsets, at_once = path * scene.viewpoints.reach, 1 if radius else min(8, cores())
    for first in range(0, len(path), at_once):
        yield from parallel_map(frame, offsets[first : first + at_once])


def pivot(scene: Scene, options: MotionOptions) -> float:
    """Gives the disparity that stays in place and in focus."""
    return scene.disparity_at(*options.at) if options.at else float(np.median(scene.disparity))


def _focus_pull(scene: Scene, options: MotionOptions, shares: np.ndarray, longest_side: float) -> Iterator[np.ndarray]:
    near, far = scene.near_and_far
    if options.at and not options.until:
        start = scene.disparity_at(*options.at)
        end = max(near, far, key=lambda other: abs(other - start))
    else:
        end = scene.disparity_at(*options.until) if options.until else far
        start = scene.disparity_at(*options.at) if options.at else max(near, far, key=lambda other: abs(other - end))
    radius = scene.radius_of(_PULLED_APERTURE if options.aperture is None else options.aperture)
    layers: Layers = scene.layers(longest_side=longest_side)
    steps = int(np.clip(abs(end - start) * radius * layers.scale / _FOCUS_STEP, 1, min(_MOST_FOCUS_STEPS, len(shares))))
    pictures = [
        from_unit(scene.photograph(layers, np.zeros(2), focus, radius), 255, np.uint8)
        for focus in np.linspace(start, end, steps + 1)
    ]
    for place in shares * steps:
        before = min(int(place), steps - 1)
        blend = cv2.addWeighted(pictures[before], before + 1 - place, pictures[before + 1], place - before, 0)
        yield blend.reshape(pictures[0].shape)


def _in_bytes(layer: Layer) -> Layer:
    return replace(layer, picture=from_unit(layer.picture, 255, np.uint8))
