"""Photographs of a light field with the focus that the options ask for."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from lfsr_cli.geometry.viewpoints import Viewpoints
from lfsr_cli.imaging.colour import from_unit
from lfsr_cli.lightfield import LightField
from lfsr_cli.progress import Progress
from lfsr_cli.rendering.options import RefocusOptions

log = logging.getLogger(__name__)

_NEAREST_AND_FARTHEST = (0.98, 0.02)  # A stack spans these quantiles of the disparity.


@dataclass(frozen=True)
class Refocused:
    planes: list[float]
    """The disparity at which each picture is focused. It is empty when everything is in focus."""
    pictures: Iterator[LightField]
    """Each is a single image, and is made when it is taken."""
    warnings: list[str]


def refocus(light_field: LightField, options: RefocusOptions, progress: Progress) -> Refocused:
    scene = Viewpoints(light_field.upright())
    planes = _planes(scene, options)

    def as_image(picture: np.ndarray) -> LightField:
        samples = from_unit(picture, light_field.white, light_field.data.dtype)
        return LightField(samples[None, None], light_field.white, replace(scene.light_field.metadata, stored_grid=None))

    def pictures() -> Iterator[LightField]:
        if not planes:
            yield as_image(scene.all_in_focus())
        for number, focus in enumerate(planes, 1):
            yield as_image(scene.refocused(focus, options.aperture))
            progress(number / len(planes))

    return Refocused(planes, pictures(), scene.warnings)


def _planes(scene: Viewpoints, options: RefocusOptions) -> list[float]:
    if options.all_in_focus:
        return []
    if options.stack:
        near, far = np.quantile(scene.disparity, _NEAREST_AND_FARTHEST)
        return np.linspace(near, far, options.stack).tolist()
    height, width = scene.disparity.shape
    focus = options.disparity
    if focus is None:
        focus = scene.disparity_at(*(options.at or (width // 2, height // 2)))
    log.info("%s: focused at disparity %+.2f", scene.light_field.metadata.source or "the light field", focus)
    return [focus]
