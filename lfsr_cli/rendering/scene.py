"""A light field made ready for rendering. Photographs, videos, stereo pairs, quilts and the viewer all come from it."""

from dataclasses import replace

import cv2
import numpy as np

from lfsr_cli.errors import InputError
from lfsr_cli.formats.writing import stripped
from lfsr_cli.geometry.shifting import cut
from lfsr_cli.geometry.viewpoints import Viewpoints
from lfsr_cli.imaging.colour import colour_channels, from_unit
from lfsr_cli.imaging.resize import reduced_views, resized
from lfsr_cli.imaging.samples import usable_view
from lfsr_cli.lightfield import LightField
from lfsr_cli.metadata.exif import camera_settings, is_from_lytro
from lfsr_cli.rendering.depth_map import read_depth_map
from lfsr_cli.rendering.layers import Layers, fitted
from lfsr_cli.rendering.lens import through_lens
from lfsr_cli.rendering.options import SceneOptions

_DEPTH_PIXELS = 600_000
_NEAREST_AND_FARTHEST = (0.98, 0.02)
_VIEWS_ACROSS_LENS = {"f01": 9.93, "illum": 14.29}
_USUAL_F_NUMBER = 2.0  # Both cameras keep about this at every zoom.


class Scene:
    """Offsets count views down and to the right of the central one."""

    def __init__(
        self,
        light_field: LightField,
        options: SceneOptions,
        enlarged: LightField | None = None,
        strip: bool = False,
        depth_pixels: int = _DEPTH_PIXELS,
    ) -> None:
        """Takes upright views. `enlarged` is their central one, which then sets the size of every picture.

        With `strip`, the pictures are in sRGB and say nothing of themselves.
        """
        self.radius_at_f1 = _radius_at_f1(light_field.metadata.exif)
        if strip:
            light_field = stripped(light_field.stream()).collect()
            enlarged = enlarged and stripped(enlarged.stream()).collect()
        self.viewpoints = Viewpoints(light_field, depth_pixels)
        self.metadata = replace(light_field.metadata, stored_grid=None)
        self._enlarged = colour_channels(usable_view(enlarged.data[0, 0], enlarged.white)) if enlarged else None
        estimate = self.viewpoints.disparity
        self._depth = read_depth_map(options.depth, estimate) if options.depth else estimate
        self.disparity = resized(self._depth, estimate.shape, cv2.INTER_NEAREST_EXACT)

    def layers(self, merged_radius: float = 2.5, longest_side: float = np.inf) -> Layers:
        """Without an enlarged picture, the views within `merged_radius` of the central one take out its noise."""
        picture = self.viewpoints.merged(merged_radius) if self._enlarged is None else self._enlarged
        picture = reduced_views(picture[None, None], longest_side / max(picture.shape[:2]))[0, 0]
        return Layers.of(np.ascontiguousarray(picture), self._depth, self.viewpoints)

    def full_size_disparity(self) -> np.ndarray:
        """It has the size of the pictures, and still counts the pixels of the input."""
        return self.disparity if self._enlarged is None else fitted(self._depth, self._enlarged)

    def photograph(self, layers: Layers, offset: np.ndarray, focus: float, radius: float) -> np.ndarray:
        return through_lens(layers.seen_from(offset, focus), focus, radius, self.metadata.brightest)

    def as_image(self, picture: np.ndarray) -> LightField:
        """Gives it the type, range and metadata of the input."""
        source = self.viewpoints.light_field
        return LightField(from_unit(picture, source.white, source.data.dtype)[None, None], source.white, self.metadata)

    def disparity_at(self, x: int, y: int) -> float:
        height, width = self.disparity.shape
        if not (0 <= x < width and 0 <= y < height):
            raise InputError(f"has views of {width}x{height} pixels, so {x},{y} lies outside")
        around = cut(self.disparity, y - 2, x - 2, 5, 5)
        # A thin thing must not be outvoted by what lies behind it.
        return float(np.median(around[np.abs(around - around[2, 2]) <= np.ptp(around) / 2]))

    @property
    def near_and_far(self) -> list[float]:
        return np.quantile(self.disparity, _NEAREST_AND_FARTHEST).tolist()

    def radius_of(self, aperture: float | str) -> float:
        """Gives that of an aperture, in views."""
        if not isinstance(aperture, str):
            return aperture * float(self.viewpoints.reach.max() + 0.5)
        if not (radius := self.radius_at_f1):
            raise InputError(f"is no Lytro capture, so {aperture} has no size; give --aperture a plain number")
        return radius / float(aperture.removeprefix("f/"))


def _radius_at_f1(exif: bytes | None) -> float | None:
    camera = camera_settings(exif)
    views = _VIEWS_ACROSS_LENS.get(str(camera.get("model")).lower()) if is_from_lytro(exif) else None
    f_number = camera.get("f_number")
    return views and views / 2 * (f_number if isinstance(f_number, float) and f_number > 0 else _USUAL_F_NUMBER)
