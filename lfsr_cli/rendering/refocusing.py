"""Photographs of a scene with the focus that the options ask for."""

import logging
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lfsr_cli.lightfield import LightField
from lfsr_cli.progress import Progress
from lfsr_cli.rendering.options import RefocusOptions
from lfsr_cli.rendering.scene import Scene

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Refocused:
    planes: list[float]
    """The disparity at which each picture is focused. It is empty when everything is in focus."""
    pictures: Iterator[LightField]
    """Each is a single image, and is made when it is taken."""


def refocus(scene: Scene, options: RefocusOptions, progress: Progress) -> Refocused:
    planes = _planes(scene, options)
    radius = scene.radius_of(options.aperture) if planes else 0
    offset = np.array(options.viewpoint or (0, 0), float)[::-1]

    def pictures() -> Iterator[LightField]:
        layers = scene.layers(radius if planes else math.inf)
        for number, focus in enumerate(planes or [float(np.median(scene.disparity))], 1):
            yield scene.as_image(scene.photograph(layers, offset, focus, radius))
            progress(number / max(1, len(planes)))

    return Refocused(planes, pictures())


def _planes(scene: Scene, options: RefocusOptions) -> list[float]:
    if options.all_in_focus:
        return []
    if options.stack:
        near, far = scene.near_and_far
        return np.linspace(near, far, options.stack).tolist()
    height, width = scene.disparity.shape
    focus = options.disparity
    if focus is None:
        focus = scene.disparity_at(*(options.at or (width // 2, height // 2)))
    log.info("%s: focused at disparity %+.2f", scene.metadata.source or "the light field", focus)
    return [focus]
