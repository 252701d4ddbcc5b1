"""The viewpoint in motion: a looping animation, and a quilt for Looking Glass displays."""

from pathlib import Path

import numpy as np
from PIL import Image

from lfsr_cli.errors import InputError
from lfsr_cli.formats.images import write_image
from lfsr_cli.geometry.viewpoints import Viewpoints
from lfsr_cli.imaging.colour import from_unit
from lfsr_cli.lightfield import LightField
from lfsr_cli.parallel import parallel_map

_FRAMES, _FRAME_MILLISECONDS = 32, 50
_LONGEST_SIDE = {"webp": 2048, "gif": 1024}
_QUILT_COLUMNS, _QUILT_ROWS, _LONGEST_TILE = 8, 6, 1024


def write_animation(path: Path, light_field: LightField, image_format: str) -> None:
    """The viewpoint circles the middle of the scene."""
    scene = Viewpoints(light_field.no_larger_than(_LONGEST_SIDE[image_format]))
    turns = 2 * np.pi * np.arange(_FRAMES) / _FRAMES
    first, *rest = (
        Image.fromarray(frame.squeeze(2) if frame.shape[2] == 1 else frame)
        for frame in _frames(scene, np.column_stack([np.sin(turns), np.cos(turns)]))
    )
    options = {"quality": 88, "method": 2, "icc_profile": light_field.metadata.icc} if image_format == "webp" else {}
    if image_format == "gif":  # one palette, or colours flicker
        palette = first.convert("RGB").quantize(256, Image.Quantize.FASTOCTREE, kmeans=1)
        first, *rest = (frame.convert("RGB").quantize(palette=palette) for frame in (first, *rest))
    first.save(path, image_format, save_all=True, append_images=rest, duration=_FRAME_MILLISECONDS, loop=0, **options)


def write_quilt(path: Path, light_field: LightField, image_format: str, add_to_name: bool) -> None:
    """The leftmost view goes bottom left and the rightmost top right. Players read the layout from the name."""
    scene = Viewpoints(light_field.no_larger_than(_LONGEST_TILE))
    if not scene.reach[1]:
        raise InputError("has no views side by side, which a quilt needs")
    frames = _frames(scene, np.linspace((0, -1), (0, 1), _QUILT_COLUMNS * _QUILT_ROWS))
    rows = [np.hstack(frames[start : start + _QUILT_COLUMNS]) for start in range(0, len(frames), _QUILT_COLUMNS)]
    if add_to_name:
        aspect = round(frames[0].shape[1] / frames[0].shape[0], 3)
        path = path.with_stem(f"{path.stem}_qs{_QUILT_COLUMNS}x{_QUILT_ROWS}a{aspect:g}")
    write_image(path, np.vstack(rows[::-1]), 255, light_field.metadata, image_format)


def _frames(scene: Viewpoints, path: np.ndarray) -> list[np.ndarray]:
    """`path` (N, 2) runs from -1 to 1 over the grid."""
    focus = float(np.median(scene.disparity))
    return parallel_map(lambda offset: from_unit(scene.between(offset, focus), 255, np.uint8), path * scene.reach)
