"""Pictures for two eyes or more: a pair side by side, an anaglyph, and a quilt for Looking Glass displays."""

import cv2
import numpy as np

from lfsr_cli.errors import InputError
from lfsr_cli.formats import quilt
from lfsr_cli.formats.images.writing import write_image
from lfsr_cli.formats.sidecar import Sidecar, sidecar_of
from lfsr_cli.formats.targets import Target
from lfsr_cli.forms import Form
from lfsr_cli.imaging.colour import linear_to_srgb, srgb_to_linear
from lfsr_cli.lightfield import LightField, Metadata, Position
from lfsr_cli.rendering.motion import frames_along, pivot
from lfsr_cli.rendering.options import MotionOptions
from lfsr_cli.rendering.scene import Scene

_QUILT_TILES = (6, 8)
_LONGEST_TILE = 1024
# These are Eric Dubois's least-squares projections for red and cyan glasses, for the left eye and the right.
_ANAGLYPH = np.array(
    [
        [[0.437, 0.449, 0.164], [-0.062, -0.062, -0.024], [-0.048, -0.050, -0.017]],
        [[-0.011, -0.032, -0.007], [0.377, 0.761, 0.009], [-0.026, -0.093, 1.234]],
    ]
)


def stereo_picture(scene: Scene, options: MotionOptions, form: Form) -> LightField:
    """The eyes lie at the two ends of the central row of views."""
    reach = _sideways_reach(scene, form)
    focus, radius, layers = pivot(scene, options), scene.radius_of(options.aperture or 0), scene.layers()
    eyes = [scene.photograph(layers, np.array([0, right]), focus, radius) for right in (-reach, reach)]
    if form == Form.STEREO:
        return scene.as_image(np.hstack(eyes))
    left, right = (
        cv2.transform(srgb_to_linear(eye.clip(0, 1).repeat(3 // eye.shape[2], 2)), matrix).clip(0, 1)
        for eye, matrix in zip(eyes, _ANAGLYPH, strict=True)
    )
    return scene.as_image(linear_to_srgb(left + right))


def is_own_quilt(light_field: LightField, target: Target) -> bool:
    """Views that came from a quilt go back as they are, unless the target's name asks for other tiles."""
    own = light_field.metadata.quilt
    return bool(own and light_field.grid == (1, own[0] * own[1]) and _named_tiles(target) in (None, own))


def write_own_quilt(target: Target, light_field: LightField) -> None:
    assert light_field.metadata.quilt
    _write_quilt(target, light_field.data[0], light_field.white, light_field.metadata, light_field.metadata.quilt)


def write_rendered_quilt(target: Target, scene: Scene, options: MotionOptions) -> None:
    _sideways_reach(scene, Form.QUILT)
    tiles = _named_tiles(target) or _QUILT_TILES
    path = np.linspace((0, -1), (0, 1), tiles[0] * tiles[1])
    _write_quilt(target, np.stack(list(frames_along(scene, options, path, _LONGEST_TILE))), 255, scene.metadata, tiles)


def _sideways_reach(scene: Scene, form: Form) -> float:
    if not scene.viewpoints.reach[1]:
        raise InputError(f"has no views side by side, which --to {form} needs")
    return scene.viewpoints.reach[1]


def _named_tiles(target: Target) -> Position | None:
    return quilt.tiles_in_name(target.path) if target.exact else None


def _write_quilt(target: Target, row: np.ndarray, white: float, metadata: Metadata, tiles: Position) -> None:
    path = target.path if target.exact else quilt.named_for(target.path, tiles, row.shape[1:3])
    write_image(path, quilt.as_quilt(row, tiles), white, metadata, target.encoding)
    if not quilt.tiles_in_name(path):
        sidecar_of(path).write_text(Sidecar((1, *row.shape), Form.QUILT, metadata=Metadata(quilt=tiles)).text())
